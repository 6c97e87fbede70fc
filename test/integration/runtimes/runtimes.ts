import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';

/** Finds a program in its maker's package for this platform, which needs no install script. */
function binary(scope: string, path: string) {
  const folder = join(import.meta.dirname, 'node_modules', scope);
  const paths = existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name, path)) : [];
  const found = paths.find((candidate) => existsSync(candidate));
  if (!found) throw new Error(`${path} is not installed. Run: npm ci --prefix test/integration/runtimes`);
  return found;
}

/** Runs a scenario in a new process, which must then exit by itself. `child` is for killing it sooner. */
function inProcess(locate: () => string, ...flags: string[]) {
  return (cwd: string, scenario: string, input: object) => {
    const env = {
      PATH: process.env.PATH,
      DENO_DIR: join(cwd, 'cache'),
      DENO_NO_UPDATE_CHECK: '1',
      DO_NOT_TRACK: '1',
    };
    const args = [...flags, 'main.js', JSON.stringify({ scenario, input })];
    const running = promisify(execFile)(locate(), args, { cwd, env });
    onTestFinished(() => void running.child.kill('SIGKILL'));
    const done = running.then(({ stdout, stderr }) => ({
      result: JSON.parse(stdout.trimEnd().split('\n').at(-1)),
      logged: stdout + stderr,
    }));
    return Object.assign(done, { child: running.child });
  };
}

export const node = inProcess(() => process.execPath);
export const bun = inProcess(() => binary('@oven', 'bin/bun'), '--no-install');
export const deno = inProcess(
  () => binary('@deno', 'deno'),
  ...['run', '--cached-only', '--allow-net=127.0.0.1', '--allow-read=.', '--allow-write=.'],
);

/** Starts a Worker, which serves any number of scenarios with one client. `stop` gives what it logged. */
export async function startWorker(cwd: string) {
  const child = spawn(binary('@cloudflare', 'bin/workerd'), ['serve', 'worker.capnp', '--control-fd=3'], {
    cwd,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  const logged = Promise.all([text(child.stdout), text(child.stderr)]).then((parts) => parts.join(''));
  const stop = () => {
    child.kill('SIGKILL');
    return logged;
  };
  onTestFinished(async () => void (await stop()));
  const [event] = await Promise.race([
    once(createInterface(child.stdio[3]), 'line'),
    logged.then((output) => Promise.reject(new Error(`workerd did not start: ${output}`))),
  ]);

  async function run(scenario: string, input: object) {
    const body = JSON.stringify({ scenario, input });
    const response = await fetch(`http://127.0.0.1:${JSON.parse(event).port}`, { method: 'POST', body });
    if (!response.ok) throw new Error(`The Worker failed: ${await stop()}`);
    return response.json();
  }
  return { run, stop };
}

export async function workerd(cwd: string, scenario: string, input: object) {
  const worker = await startWorker(cwd);
  return { result: await worker.run(scenario, input), logged: await worker.stop() };
}
