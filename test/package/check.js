// Installs the package as users will, in a folder outside the checkout, and makes real calls with it:
// from the packed tarball and from a git URL, by `import` and by `require`. Then come Jest and TypeScript.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { copyFile, mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { startFaultProxy } from '../support/fault-proxy.js';
import { startApi } from '../support/reference-api/index.js';
import { checkTypes } from './types.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const folder = await mkdtemp(join(tmpdir(), 'surefetch-package-'));
const api = await startApi();
const proxy = await startFaultProxy({ target: api.url });

async function run(cwd, program, ...args) {
  return (await promisify(execFile)(program, args, { cwd })).stdout.trim();
}

async function newApp(name) {
  const app = join(folder, name);
  await mkdir(app);
  await writeFile(join(app, 'package.json'), '{ "private": true }');
  return app;
}

async function checkInstall(name, source) {
  const app = await newApp(name);
  await copyFile(new URL('user.cjs', import.meta.url), join(app, 'user.cjs'));
  await run(app, 'npm', 'install', source);
  const installed = (await readdir(join(app, 'node_modules'))).filter((entry) => !entry.startsWith('.'));
  assert.deepEqual(installed, ['is-network-error', 'ky', 'p-retry', 'surefetch', 'uuid']);

  for (const loader of ['import', 'require']) {
    const tenant = `${name}-${loader}`;
    proxy.play('drop-response');
    const seen = JSON.parse(await run(app, process.execPath, 'user.cjs', loader, `${proxy.url}/v1`, tenant));
    assert.deepEqual(seen, {
      attempts: 2,
      replayed: true,
      parkedWithProblemError: true,
      fetchOutcome: 'not-applied',
      oneCopy: true,
    });
    const { rows } = await api.db.query('select count(*) from payments where tenant = $1', [tenant]);
    assert.equal(rows[0].count, 1);
    console.log(`From the ${name}, by ${loader}: one payment, although its first response was lost.`);
  }
  return app;
}

async function checkPeers(tarball) {
  const app = await newApp('peers');
  // Resolving is where a peer range would bite, so nothing needs to be unpacked.
  for (const packages of [['msw@latest', 'undici@latest'], [tarball]]) {
    await run(app, 'npm', 'install', '--package-lock-only', '--strict-peer-deps', ...packages);
  }
  console.log('It installs beside the newest msw and undici.');
}

async function checkJest(app) {
  await run(app, 'npm', 'install', 'jest@latest');
  await copyFile(new URL('jest-user.cjs', import.meta.url), join(app, 'user.test.js'));
  await run(app, 'npx', 'jest');
  console.log('Jest loads every entry with no configuration.');
}

try {
  const flags = ['--silent', `--ignore-scripts=${!!process.env.SKIP_BUILD}`, '--pack-destination', folder];
  const tarball = join(folder, await run(root, 'npm', 'pack', ...flags));
  console.log(await run(root, 'npx', 'publint', '--strict', tarball));
  await run(root, 'npx', 'attw', tarball);
  const app = await checkInstall('tarball', tarball);
  await checkInstall('repository', `git+${pathToFileURL(root).href.replace(/\/$/, '')}`);
  await checkPeers(tarball);
  await checkTypes(app, run);
  await checkJest(app);
} finally {
  await proxy.close();
  await api.close();
  await rm(folder, { recursive: true });
}
