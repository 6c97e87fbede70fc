import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { portOf } from './port-of.js';

const run = promisify(execFile);

const DEBIAN_POSTGRES = '/usr/lib/postgresql';
const START_TIMEOUT_MS = 60_000;
// Readiness is read from the servers' logs, so these must be in English.
const env = { ...process.env, LC_ALL: 'C' };

/**
 * Starts a throwaway PostgreSQL on a free loopback port. `createDatabase()` gives the URL of a fresh database,
 * which is empty unless it is the `copyOf` another.
 * `detached` keeps a terminal's Ctrl+C from it, for a caller that needs it while shutting down.
 * @returns {Promise<{ url: string, createDatabase: (options?: { copyOf?: string }) => Promise<string>, stop: () => Promise<void> }>}
 */
export async function startPostgres({ fsync = false, detached = false } = {}) {
  const bin = findFolder('initdb', debianPostgresFolders());
  const owner = await postgresOwner();
  const password = randomUUID();

  const { port, stop } = await startService('postgres', async (folder, port) => {
    const data = join(folder, 'data');
    const passwordFile = join(folder, 'password');
    writeFileSync(passwordFile, password);
    if (owner) for (const path of [folder, passwordFile]) chownSync(path, owner.uid, owner.gid);
    const options = { ...owner, cwd: folder, env };
    const login = ['--username=postgres', '--auth=scram-sha-256', `--pwfile=${passwordFile}`];
    await run(join(bin, 'initdb'), ['-D', data, '--encoding=UTF8', '--no-sync', ...login], options);

    // Tests kill the database's clients, never the machine, so but for a benchmark, fsync would only cost time.
    const settings = [
      'listen_addresses=127.0.0.1',
      'unix_socket_directories=',
      `fsync=${fsync ? 'on' : 'off'}`,
      'max_connections=300',
    ];
    const args = ['-D', data, '-p', String(port), ...settings.flatMap((setting) => ['-c', setting])];
    // SIGQUIT is the shutdown that waits for no client and no checkpoint.
    return { child: spawn(join(bin, 'postgres'), args, { ...options, detached }), stopSignal: 'SIGQUIT' };
  });

  const urlOf = (database) => `postgres://postgres:${password}@127.0.0.1:${port}/${database}`;
  let databases = 0;
  async function createDatabase({ copyOf = urlOf('template1') } = {}) {
    const name = `test_${++databases}`;
    const client = new pg.Client(urlOf('postgres'));
    await client.connect();
    try {
      // A name cannot be a parameter.
      const [copy, original] = [name, new URL(copyOf).pathname.slice(1)].map(pg.escapeIdentifier);
      await client.query(`create database ${copy} template ${original}`);
    } finally {
      await client.end();
    }
    return urlOf(name);
  }
  return { url: urlOf('postgres'), createDatabase, stop };
}

/**
 * Starts PgBouncer in transaction mode in front of one database, with `size` connections to it.
 * @returns {Promise<{ url: string, stop: () => Promise<void> }>}
 */
export async function startPgBouncer(databaseUrl, size) {
  const program = join(findFolder('pgbouncer', ['/usr/sbin']), 'pgbouncer');
  const owner = await postgresOwner();
  const { port: target, username, password, pathname } = new URL(databaseUrl);
  const { port, stop } = await startService('pgbouncer', (folder, port) => {
    const settings = [
      '[databases]',
      `${pathname.slice(1)} = host=127.0.0.1 port=${target} user=${username} password=${password}`,
      '[pgbouncer]',
      'listen_addr = 127.0.0.1',
      `listen_port = ${port}`,
      'unix_socket_dir =',
      'auth_type = any',
      'pool_mode = transaction',
      `default_pool_size = ${size}`,
    ];
    const file = join(folder, 'pgbouncer.ini');
    writeFileSync(file, `${settings.join('\n')}\n`);
    if (owner) for (const path of [folder, file]) chownSync(path, owner.uid, owner.gid);
    return { child: spawn(program, [file], { ...owner, cwd: folder, env }), stopSignal: 'SIGKILL' };
  });
  return { url: Object.assign(new URL(databaseUrl), { port }).href, stop };
}

/**
 * Starts a throwaway Redis on a free loopback port.
 * @returns {Promise<{ url: string, stop: () => Promise<void> }>}
 */
export async function startRedis() {
  const program = join(findFolder('redis-server'), 'redis-server');
  const { port, stop } = await startService('redis', (folder, port) => {
    const args = ['--bind', '127.0.0.1', '--port', String(port), '--save', ''];
    return { child: spawn(program, args, { cwd: folder, env }), stopSignal: 'SIGTERM' };
  });
  return { url: `redis://127.0.0.1:${port}`, stop };
}

/** Gives `launch` a temporary folder and a free port, and waits until its server is ready. */
async function startService(name, launch) {
  const folder = mkdtempSync(join(tmpdir(), `surefetch-${name}-`));
  let server;
  let ended;

  function cleanUp() {
    server?.child.kill(server.stopSignal);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
  async function stop() {
    server?.child.kill(server.stopSignal);
    await ended;
    process.off('exit', cleanUp);
    cleanUp();
  }
  // For a process that exits without having called stop().
  process.once('exit', cleanUp);

  try {
    const port = await freePort();
    server = await launch(folder, port);
    ended = new Promise((resolve) => server.child.once('close', resolve));
    await untilReady(name, server.child);
    return { port, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function untilReady(name, child) {
  let timer;
  let output = '';
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error(`${name} did not start. It said:\n${output}`));
    timer = setTimeout(fail, START_TIMEOUT_MS);
    child.on('error', reject).once('close', fail);
    // The pipes are read for good, since a full one would block the server.
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output = (output + chunk).slice(-10_000);
        if (/ready to accept connections|process up/i.test(output)) resolve();
      });
    }
  }).finally(() => clearTimeout(timer));
}

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const port = portOf(server);
  await once(server.close(), 'close');
  return port;
}

/** Debian keeps the server's programs off PATH, in a folder per version. The newest comes first. */
function debianPostgresFolders() {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  return versions
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => join(DEBIAN_POSTGRES, version, 'bin'));
}

function findFolder(program, preferred = []) {
  const folders = [...preferred, ...(process.env.PATH ?? '').split(delimiter)];
  const folder = folders.find((candidate) => candidate && existsSync(join(candidate, program)));
  if (folder) return folder;
  throw new Error(
    `${program} was not found. Install it with: apt-get install postgresql pgbouncer redis-server`,
  );
}

/** PostgreSQL refuses to run as root, so root runs it as the user that its package creates. */
async function postgresOwner() {
  if (process.getuid?.() !== 0) return undefined;
  const id = async (flag) => Number((await run('id', [flag, 'postgres'])).stdout);
  return { uid: await id('-u'), gid: await id('-g') };
}
