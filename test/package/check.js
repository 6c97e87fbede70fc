// Installs the package as users will, in a folder outside the checkout, and makes real calls with it:
// from the packed tarball and from a git URL, by `import` and by `require`.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { copyFile, mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { startApi } from '../reference-api/index.js';
import { startFaultProxy } from '../support/fault-proxy.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const folder = await mkdtemp(join(tmpdir(), 'surefetch-package-'));
const api = await startApi();
const proxy = await startFaultProxy({ target: api.url });

async function run(cwd, program, ...args) {
  return (await promisify(execFile)(program, args, { cwd })).stdout.trim();
}

async function checkInstall(name, source) {
  const app = join(folder, name);
  await mkdir(app);
  await writeFile(join(app, 'package.json'), '{ "private": true }');
  await copyFile(new URL('user.cjs', import.meta.url), join(app, 'user.cjs'));
  await run(app, 'npm', 'install', source);
  const installed = (await readdir(join(app, 'node_modules'))).filter((entry) => !entry.startsWith('.'));
  assert.deepEqual(installed, ['is-network-error', 'ky', 'p-retry', 'surefetch', 'uuid']);

  for (const loader of ['import', 'require']) {
    const tenant = `${name}-${loader}`;
    proxy.play('drop-response');
    const seen = JSON.parse(await run(app, process.execPath, 'user.cjs', loader, `${proxy.url}/v1`, tenant));
    assert.deepEqual(seen, { attempts: 2, replayed: true, parkedWithProblemError: true });
    const { rows } = await api.db.query('select count(*) from payments where tenant = $1', [tenant]);
    assert.equal(rows[0].count, 1);
    console.log(`From the ${name}, by ${loader}: one payment, although its first answer was lost.`);
  }

  await run(app, 'npm', 'install', 'undici@7', 'msw@2');
  await run(app, process.execPath, '-e', "require('surefetch/undici'); require('surefetch/testing');");
}

try {
  const tarball = join(folder, await run(root, 'npm', 'pack', '--silent', '--pack-destination', folder));
  console.log(await run(root, 'npx', 'publint', '--strict', tarball));
  await run(root, 'npx', 'attw', '--profile', 'esm-only', tarball);
  await checkInstall('tarball', tarball);
  await checkInstall('repository', `git+${pathToFileURL(root).href.replace(/\/$/, '')}`);
} finally {
  await proxy.close();
  await api.close();
  await rm(folder, { recursive: true });
}
