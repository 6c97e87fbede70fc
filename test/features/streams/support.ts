import type { ServerResponse } from 'node:http';
import { type Client, type ClientOptions, createClient } from 'surefetch';
import { undiciTransport } from 'surefetch/undici';
import { createClient as createLiteClient, withStreams } from '../../../src/public/lite.js';
import type { Step } from '../../http/transports/servers.js';

export function connect(baseUrl: string, options: ClientOptions = {}): Client {
  return createClient({ baseUrl, retry: { baseDelay: 0 }, transport: undiciTransport() }).extend(options);
}

function connectLite(baseUrl: string, options: ClientOptions = {}): Client {
  return createLiteClient({ baseUrl, retry: { baseDelay: 0 } }).extend(options) as Client;
}

export const CLIENTS = [
  { name: 'the dispatcher', connect },
  { name: 'a lite client with no parts', connect: connectLite },
];

export const CLIENTS_WITH_STREAMS = [
  { name: 'the dispatcher', connect },
  {
    name: 'a lite client with withStreams',
    connect: (baseUrl: string, options?: ClientOptions) =>
      connectLite(baseUrl, { use: [withStreams], ...options }),
  },
];

/** Sends `bytes` and breaks the connection, with the body unfinished. */
export function sendAndCut(response: ServerResponse, bytes: string | Uint8Array): void {
  response.flushHeaders();
  // `fetch` drops what it has not handed over when a connection breaks, so the reader gets a moment.
  response.write(bytes, () => setTimeout(() => response.socket?.end(), 2));
}

export const broken =
  (status: number, headers: object, bytes: string | Uint8Array): Step =>
  (response) =>
    sendAndCut(response.writeHead(status, { ...headers }), bytes);

/** What an iterable yielded, and the error that ended it, if one did. */
export async function drain<Item>(source: AsyncIterable<Item>) {
  const items: Item[] = [];
  try {
    for await (const item of source) items.push(item);
    return { items, error: undefined };
  } catch (error) {
    return { items, error };
  }
}
