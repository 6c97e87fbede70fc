import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { FileStore } from '@tus/file-store';
import { Server } from '@tus/server';
import { afterAll } from 'vitest';
import { serve } from '../../support/socket-server.js';

export const directory = mkdtempSync(join(tmpdir(), 'surefetch-tus-'));
afterAll(() => rmSync(directory, { recursive: true, force: true }));

const datastore = new FileStore({ directory });

export const server = new Server({ path: '/files', datastore, lockDrainTimeout: 1 });

export const stored = (upload: string): Buffer => readFileSync(join(directory, basename(upload)));

/** A request that has arrived whole at the front of the tus server. */
export interface Arrival {
  request: IncomingMessage;
  response: ServerResponse;
  body: Buffer;
  /** Hands the request on, with `bytes` in place of its body, and gives the server's answer. */
  forward(bytes?: Buffer): Promise<Response>;
}

/** Gives the answer to send, or nothing if it has seen to the connection itself. */
export type Front = (arrival: Arrival) => Promise<Response | undefined> | Response | undefined;

export const pass: Front = ({ forward }) => forward();

/** The server takes the first `bytes` of the body, and the connection breaks with no answer. */
export const cutAfter =
  (bytes: number): Front =>
  async ({ forward, body, response }) => {
    await forward(body.subarray(0, bytes));
    response.socket?.resetAndDestroy();
    return undefined;
  };

export const refuse =
  (status: number, headers = {}): Front =>
  () =>
    new Response(null, { status, headers });

/** Plays `fronts` in turn on the requests with this method, and passes all others. */
export function on(method: string, ...fronts: Front[]): Front {
  return (arrival) => ((arrival.request.method === method && fronts.shift()) || pass)(arrival);
}

/** The real tus server at `/files`, behind a front that a test can replace. */
export async function startTus(front: Front = pass) {
  const seen: { method: string | undefined; headers: IncomingMessage['headers']; size: number }[] = [];

  const { url } = await serve(async (request, response) => {
    const { method, headers } = request;
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    seen.push({ method, headers, size: body.length });
    const forward = (bytes = body) =>
      server.handleWeb(
        new Request(url + request.url, {
          method,
          headers: { ...(headers as Record<string, string>), 'content-length': `${bytes.length}` },
          body: method === 'PATCH' ? new Uint8Array(bytes) : undefined,
        }),
      );
    const answer = await tus.front({ request, response, body, forward });
    if (answer) response.writeHead(answer.status, [...answer.headers].flat()).end(await answer.text());
  });

  const tus = {
    url,
    seen,
    front,
    methods: () => seen.map(({ method }) => method).join(' '),
    describe: (upload: string) => datastore.getUpload(basename(upload)),
    forget: (upload: string) => datastore.remove(basename(upload)),
  };
  return tus;
}
