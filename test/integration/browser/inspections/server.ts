import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { afterAll, beforeAll } from 'vitest';
import { createApp } from '../../../../docs/examples/inspections/server/app.js';
import { openDatabase } from '../../../../docs/examples/inspections/server/database.js';
import { serve } from '../../../support/socket-server.js';

/** Builds the app for a test file. The result starts the app's own server, with a database of its own. */
export function useServer() {
  let folder: string;
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'surefetch-inspections-'));
    execFileSync(process.execPath, ['docs/examples/inspections/build.js', folder]);
  });
  afterAll(() => rmSync(folder, { recursive: true }));
  return () => startServer(join(folder, 'public'), mkdtempSync(join(folder, 'data-')));
}

/** Such as `north-team edits {"notes":"first"}: 200`. */
async function describeWrite(request: Request, response: Response) {
  const type = request.headers.get('content-type');
  const body = Buffer.from(await request.arrayBuffer());
  let action = `edits ${body}`;
  if (request.url.includes('/photos/')) action = `adds ${type} of ${body.length} bytes`;
  else if (request.method === 'POST') action = `creates ${JSON.parse(`${body}`).site}`;
  return `${request.headers.get('x-account')} ${action}: ${response.status}`;
}

async function startServer(publicFolder: string, dataFolder: string) {
  const app = createApp({ publicFolder, dataFolder });
  let beforeResponse: ((request: Request) => unknown) | undefined;

  async function respond(request: Request, bindings: object) {
    const { pathname } = new URL(request.url);
    const isWrite = request.method !== 'GET' && pathname.startsWith('/api/reports');
    const copy = isWrite && request.clone();
    server.requests.push(`${request.method} ${pathname}`);
    if (pathname.startsWith('/api/reports') && server.blocks === (isWrite ? 'writes' : 'reads'))
      return Response.json({ title: 'Blocked by a firewall' }, { status: 403 });
    const response = await app.fetch(request, bindings);
    if (copy && !response.headers.has('idempotent-replayed') && response.status !== 503) {
      server.writes.push(await describeWrite(copy, response));
    }
    await beforeResponse?.(request);
    return response;
  }
  const listening = await serve(getRequestListener(respond, { overrideGlobalObjects: false }));

  /** Calls the server from outside the browser, as another device would. */
  async function callAs(account: string, method: string, path: string, json?: object, headers = {}) {
    const type = { 'content-type': 'application/json' };
    const session = await app.request('/api/session', {
      method: 'PUT',
      headers: type,
      body: JSON.stringify({ account }),
    });
    const cookie = session.headers.get('set-cookie').split(';')[0];
    const response = await app.request(path, {
      method,
      body: JSON.stringify(json),
      headers: { ...type, ...headers, cookie, 'x-account': account, 'idempotency-key': crypto.randomUUID() },
    });
    if (!response.ok) throw new Error(`${method} ${path} failed: ${await response.text()}`);
  }

  const server = {
    url: listening.url,
    /** Every request that arrived. */
    requests: [] as string[],
    /** The writes that arrived, less replays and those that a fault stopped. */
    writes: [] as string[],
    /** What a firewall rejects, before the server has seen it. */
    blocks: 'nothing' as 'nothing' | 'reads' | 'writes',
    find: (site: string, account = 'north-team') =>
      openDatabase(dataFolder)
        .reportsOf(account)
        .find((report) => report.site === site),
    editElsewhere(site: string, fields: object) {
      const { id, version } = server.find(site);
      return callAs('north-team', 'PATCH', `/api/reports/${id}`, fields, { 'if-match': `"${version}"` });
    },
    /** Resolves, once the next such request has done its work, to the function that lets its response go. */
    holdResponse: (method: string) =>
      new Promise<() => void>((resolve) => {
        beforeResponse = (request) => {
          if (request.method !== method || !request.url.includes('/api/reports')) return undefined;
          beforeResponse = undefined;
          return new Promise<void>((release) => resolve(release));
        };
      }),
    dropConnections: () => listening.server.closeAllConnections(),
    stop: listening.close,
    async restart() {
      await once(listening.server.listen(Number(new URL(listening.url).port), '127.0.0.1'), 'listening');
    },
  };
  return server;
}
