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

const OPTIONS = { path: '/files', datastore, lockDrainTimeout: 1 };

export const server = new Server(OPTIONS);

export const stored = (upload: string): Buffer => readFileSync(join(directory, basename(upload)));

/** A request that has arrived whole at the front of the tus server. */
export interface Arrival {
  request: IncomingMessage;
  response: ServerResponse;
  body: Buffer;
  /** Hands the request on, with `bytes` in place of its body, and returns the server's response. */
  forward(bytes?: Buffer): Promise<Response>;
}

/** Returns the response to send, or nothing if it has seen to the connection itself. */
export type Front = (arrival: Arrival) => Promise<Response | undefined> | Response | undefined;

export const pass: Front = ({ forward }) => forward();

/** The server takes the first `bytes` of the body, and the connection breaks with no response. */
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

/** What the server's finishing hook does with an upload. */
export type Hook = (id: string) => unknown;

export const moveAway: Hook = (id) => datastore.remove(id);

export const throwing =
  (status: number, before?: Hook): Hook =>
  async (id) => {
    await before?.(id);
    throw { status_code: status, body: 'The scan failed.' };
  };

export const loseResponse = cutAfter(Infinity);

/** The real tus server at `/files`, behind a front and with a finishing hook that a test can replace. */
export async function startTus(front: Front = pass, hook?: Hook) {
  /** Each run of the hook, with the bytes that it was given. */
  const finishes: { bytes: Buffer; succeeded: boolean }[] = [];
  const server = new Server({
    ...OPTIONS,
    async onUploadFinish(_, { id }) {
      const finish = { bytes: stored(id), succeeded: false };
      finishes.push(finish);
      await tus.hook?.(id);
      finish.succeeded = true;
      return {};
    },
  });
  const seen: {
    method: string | undefined;
    url: string | undefined;
    headers: IncomingMessage['headers'];
    size: number;
  }[] = [];

  const { url } = await serve(async (request, response) => {
    const { method, headers } = request;
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    seen.push({ method, url: request.url, headers, size: body.length });
    const forward = (bytes = body) =>
      server.handleWeb(
        new Request(url + request.url.split('?')[0], {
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
    hook,
    finishes,
    chunks: () => seen.filter(({ method }) => method === 'PATCH').map(({ size }) => size),
    methods: () => seen.map(({ method }) => method).join(' '),
    describe: (upload: string) => datastore.getUpload(basename(upload)),
    forget: (upload: string) => datastore.remove(basename(upload)),
  };
  return tus;
}
