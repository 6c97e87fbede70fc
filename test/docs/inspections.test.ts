// The browser tests drive the app's page. These run its command, and call its server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createClient } from 'surefetch';
import { expect, onTestFinished, test } from 'vitest';

async function runInspections(folder: string) {
  const command = spawn('npm', ['run', '--silent', 'inspections'], {
    env: { ...process.env, PORT: '0', DATA_DIR: folder },
    stdio: ['ignore', 'pipe', 'inherit'],
    detached: true,
  });
  const closed = once(command, 'close');
  async function stop() {
    // As Ctrl+C does, this signals npm and the server alike.
    if (command.exitCode === null && command.signalCode === null) process.kill(-command.pid, 'SIGINT');
    await closed;
  }
  onTestFinished(stop);
  const [line] = await once(createInterface(command.stdout), 'line');
  return { url: line.match(/http\S+/)[0] as string, stop };
}

async function signIn(url: string, account: string) {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch(`${url}api/session`, {
    method: 'PUT',
    headers,
    body: JSON.stringify({ account }),
  });
  return { cookie: response.headers.get('set-cookie').split(';')[0], 'x-account': account };
}

const clientOf = (url: string, headers: object) =>
  createClient({ baseUrl: `${url}api`, headers, idempotency: true });

test('`npm run inspections` serves the app, keeps sessions, reports and keys through a restart, and keeps accounts apart', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'surefetch-inspections-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const json = {
    id: crypto.randomUUID(),
    inspectedAt: new Date().toISOString(),
    site: 'Bridge',
    condition: 'good',
    notes: '',
  };
  const write = { json, idempotencyKey: crypto.randomUUID() };

  const first = await runInspections(folder);
  expect(await (await fetch(first.url)).text()).toContain('<title>Inspections</title>');
  const north = await signIn(first.url, 'north-team');
  const report = await clientOf(first.url, north).post('reports', write);
  await first.stop();

  const { url } = await runInspections(folder);
  expect(await clientOf(url, north).post('reports', write)).toEqual(report);
  expect(await clientOf(url, north).paginate('reports').toArray()).toHaveLength(7);

  const south = await signIn(url, 'south-team');
  const edit = { json: { notes: 'first' }, headers: { 'if-match': '"1"' } };
  await expect(clientOf(url, south).patch(`reports/${json.id}`, edit)).rejects.toMatchObject({ status: 404 });
  const withSouthsCookie = clientOf(url, { ...north, cookie: south.cookie });
  await expect(withSouthsCookie.post('reports', write)).rejects.toMatchObject({ status: 401 });
}, 60_000);
