import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const run = promisify(execFile);
const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const COMMIT = 'b63a251';
const SOURCES = ['src', 'package.json', 'tsconfig.json', 'tsup.config.ts'];

/**
 * Builds release 0.2.0 from git, for tests in which its worker or its tab shares a store with this one's.
 * `folder` is that package, with its `dist`: a script that is put there imports `surefetch` and gets 0.2.0.
 * @returns {Promise<{ folder: string, remove: () => void }>}
 */
export async function buildRelease() {
  const folder = mkdtempSync(join(tmpdir(), 'surefetch-0.2.0-'));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  try {
    await run('git', ['archive', '--output', join(folder, 'source.tar'), COMMIT, ...SOURCES], { cwd: ROOT });
    await run('tar', ['-xf', 'source.tar'], { cwd: folder });
    symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
    await run(join(ROOT, 'node_modules/.bin/tsup'), ['--no-dts', '--silent'], { cwd: folder });
    return { folder, remove };
  } catch (error) {
    remove();
    throw error;
  }
}
