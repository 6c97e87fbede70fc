import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { afterAll } from 'vitest';

const here = import.meta.dirname;
const root = join(here, '../../..');

/** Makes a folder outside the checkout in which the built package is installed. `atEnd` is given its removal. */
export function installPackage(type: 'module' | 'commonjs', atEnd: (remove: () => void) => void) {
  const folder = mkdtempSync(join(tmpdir(), 'surefetch-runtimes-'));
  atEnd(() => rmSync(folder, { recursive: true, force: true }));
  const modules = join(folder, 'node_modules');

  const installDependenciesOf = (source: string) => {
    const { dependencies = {} } = JSON.parse(readFileSync(join(source, 'package.json'), 'utf8'));
    for (const name in dependencies) {
      cpSync(join(root, 'node_modules', name), join(modules, name), { recursive: true });
      installDependenciesOf(join(modules, name));
    }
  };
  for (const name of ['package.json', 'dist']) {
    cpSync(join(root, name), join(modules, 'surefetch', name), { recursive: true });
  }
  installDependenciesOf(root);
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ type, dependencies: { surefetch: '*' } }));
  return folder;
}

/** The installed package, beside the programs. */
export function useProject() {
  const folder = installPackage('module', afterAll);
  const modules = join(folder, 'node_modules');
  symlinkSync(join(here, 'node_modules/better-sqlite3'), join(modules, 'better-sqlite3'));

  const bundle = (name: string, options: object) =>
    buildSync({
      entryPoints: [join(here, 'programs', name)],
      bundle: true,
      format: 'esm',
      outdir: folder,
      ...options,
    });
  // Bun and Deno resolve the package and its dependencies by themselves.
  bundle('main.js', { packages: 'external' });
  // A Worker is deployed as a bundle, made with Wrangler's conditions.
  bundle('worker.js', { conditions: ['workerd', 'worker', 'browser'], nodePaths: [modules] });
  cpSync(join(here, 'programs/worker.capnp'), join(folder, 'worker.capnp'));
  return folder;
}
