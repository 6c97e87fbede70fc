import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';
import { serve } from '../../support/socket-server.js';

export const pem = (name: string) => readFileSync(new URL(`certificates/${name}.pem`, import.meta.url));

export type Step = (response: ServerResponse) => unknown;

export interface Seen {
  method: string | undefined;
  url: string | undefined;
  headers: IncomingHttpHeaders;
  body: string;
  socket: Socket;
}

/** Reads each request whole, and then plays the next step. The last step repeats. */
export async function play(...steps: Step[]) {
  const seen: Seen[] = [];
  const server = await serve(async (request, response) => {
    const { method, url, headers, socket } = request;
    const body = await buffer(request).then(String, () => undefined);
    if (body === undefined) return;
    seen.push({ method, url, headers, body, socket });
    steps[Math.min(seen.length, steps.length) - 1]?.(response);
  });
  return { ...server, seen };
}

export const answer =
  (status: number, headers = {}, body: string | Uint8Array = ''): Step =>
  (response) =>
    response.writeHead(status, headers).end(body);

export const ok = answer(200, {}, '{"ok":true}');
export const reset: Step = (response) => response.socket?.resetAndDestroy();
export const hangUp: Step = (response) => response.socket?.end();
export const stall: Step = () => {};

/** Begins a body and never finishes it. */
export const begin =
  (status: number, headers = {}, start: string | Uint8Array = '{"ok":'): Step =>
  (response) =>
    response.writeHead(status, headers).write(start);

/** Begins a body and closes the connection. */
export const cut =
  (...args: Parameters<typeof begin>): Step =>
  (response) => {
    begin(...args)(response);
    setImmediate().then(() => hangUp(response));
  };

/** Repeats `chunk` for as long as the client reads. */
export const endless =
  (status: number, headers: object, chunk: Uint8Array): Step =>
  (response) =>
    new Readable({
      read() {
        this.push(chunk);
      },
    }).pipe(response.writeHead(status, { ...headers }));

/** Listens on a free loopback port until the test ends. */
export async function listen(server: Server) {
  const sockets: Socket[] = [];
  // A client that gives up resets its connection, which is no fault of the test.
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const { port } = server.address() as AddressInfo;
  return { host: `127.0.0.1:${port}`, port, sockets };
}

/** A server below HTTP, which acts on the first bytes of each connection. */
export function listenRaw(onBytes: (socket: Socket) => unknown) {
  return listen(createServer((socket) => socket.once('data', () => onBytes(socket))));
}

/** The URL of a server that has just stopped. */
export async function refusingUrl(): Promise<string> {
  const { url, close } = await play(ok);
  await close();
  return url;
}

export function until(condition: () => unknown): Promise<unknown> {
  return vi.waitUntil(condition, { interval: 2, timeout: 15_000 });
}

/** Resolves once the client has closed the connection of each of these requests. */
export function closed(requests: { socket: Socket }[]): Promise<unknown> {
  return until(() => requests.length > 0 && requests.every(({ socket }) => socket.destroyed));
}

/** Resolves once the next response's headers have reached the client. Node's `fetch` reports here too. */
export async function headersArrive(): Promise<void> {
  const { promise, resolve } = deferred();
  subscribe('undici:request:headers', resolve);
  await promise;
  unsubscribe('undici:request:headers', resolve);
  // The client takes them up at the end of this turn of the event loop.
  await setImmediate();
  await setImmediate();
}

export function deferred() {
  let resolve!: () => void;
  const promise = new Promise<void>((done) => {
    resolve = () => done();
  });
  return { promise, resolve };
}
