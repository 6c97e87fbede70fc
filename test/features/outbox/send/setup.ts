import { createClient, memoryStore } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { onTestFinished, vi } from 'vitest';
import { createServer } from '../../../rules/server.js';
import { BASE_URL } from '../../../support/mock-api.js';

/** An outbox in front of the server that knows what really happened. `client` may be a function of that server. */
export function setUp(client, options = {}) {
  const server = createServer();
  const store = memoryStore();
  const own = typeof client === 'function' ? client(server) : client;
  const api = createClient({ baseUrl: BASE_URL, scope: 'acme', store, fetch: server.fetch, ...own });
  const [delivered, parked] = [[], []];
  const outbox = createOutbox(api, {
    onDelivered: (event) => delivered.push(event),
    onParked: (event) => parked.push({ ...event, at: performance.now() }),
    ...options,
  });
  onTestFinished(() => outbox.stop({ signal: AbortSignal.abort() }));
  return { server, store, api, outbox, delivered, parked };
}

/** Moves the fake clock on, and lets real work such as a digest finish between its steps. */
export async function pass(ms: number, stepMs = 250) {
  for (let leftMs = ms; ; leftMs -= stepMs) {
    for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
    if (leftMs <= 0) return;
    await vi.advanceTimersByTimeAsync(Math.min(stepMs, leftMs));
  }
}
