import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { serve } from '../../support/socket-server.js';

/** Each fault but the first and the last comes after the write was applied. */
export type Fault = 'lose-request' | 'lose-response' | '502' | 'stall' | 'break-body' | 'stall-body' | '422';

export interface Received {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

const JSON_TYPE = { 'content-type': 'application/json' };

const FAULTS: Record<Fault, (response: ServerResponse) => void> = {
  'lose-request': (response) => response.destroy(),
  'lose-response': (response) => response.destroy(),
  502: (response) => response.writeHead(502, JSON_TYPE).end('{"error":{"message":"Bad gateway"}}'),
  stall() {},
  'break-body': (response) => response.writeHead(201, JSON_TYPE).write('{"id', () => response.destroy()),
  'stall-body': (response) => response.writeHead(201, JSON_TYPE).write('{"id'),
  422: (response) => response.writeHead(422, JSON_TYPE).end('{"error":{"message":"No"}}'),
};

/**
 * A server that records each write it applies. Writes meet `faults` in turn, and then succeed. A GET lists
 * what was applied. With `honoursKeys`, a write whose key was applied before gets a replay.
 */
export async function startLedger({ faults = [] as Fault[], honoursKeys = false } = {}) {
  const received: Received[] = [];
  const applied: Received[] = [];
  const script = [...faults];
  const recordOf = ({ body }: Received, index: number) => ({ id: `w${index + 1}`, sent: `${body}` });

  const server = await serve(async (request, response) => {
    const { method, url, headers } = request;
    if (method === 'GET')
      return void response.writeHead(200, JSON_TYPE).end(JSON.stringify(applied.map(recordOf)));
    const write = { method, url, headers, body: await buffer(request) };
    received.push(write);
    const fault = script.shift();
    const key = honoursKeys && headers['idempotency-key'];
    const earlier = key ? applied.find((other) => other.headers['idempotency-key'] === key) : undefined;
    if (!earlier && fault !== 'lose-request' && fault !== '422') applied.push(write);
    if (fault) return FAULTS[fault](response);
    response.writeHead(201, { ...JSON_TYPE, 'idempotent-replayed': `${!!earlier}` });
    response.end(JSON.stringify(recordOf(write, applied.indexOf(earlier ?? write))));
  });
  return { ...server, received, applied, script };
}

/** A `reconcile` that finds the write which has `reference` in its body. */
export function findByReference(url: string, reference: string) {
  return {
    within: 20,
    async check() {
      const records = await (await fetch(url)).json();
      const data = records.find(({ sent }) => sent.includes(reference));
      return data ? { outcome: 'applied', data } : { outcome: 'not-applied' };
    },
  };
}
