import { memoryStore } from 'surefetch';
import { vi } from 'vitest';
import { advance, range, workerOn } from '../setup.js';

export const MINUTE = 60_000;
export const status = (code: number, headers = {}) => ({ code, headers: new Headers(headers) });

/** `count` entries over `scopes`, on a client with the default retries. `respond` gets the entry's number. */
export async function setUp({ count = 1000, scopes = 1, options = {}, client = {} }, respond) {
  const sent: number[] = [];
  // A transport of a few lines, since `fetch` objects would take most of the time of these thousands of sends.
  function transport({ url }) {
    const index = Number(url.pathname.split('/').at(-1));
    sent.push(index);
    const head = Promise.resolve(respond(index)).then(({ code, headers }) => {
      return { status: code, url: url.href, redirected: false, headers, header: (name) => headers.get(name) };
    });
    return { head, read: async () => {}, cancel() {}, neverLeft: () => false };
  }
  const store = memoryStore();
  const worker = workerOn(store, options, { transport, auth: undefined, retry: {}, ...client });
  const add = (index: number, scope = `${index % scopes}`) =>
    worker.outbox.scope(scope).add('POST', `${index}`);
  for (const index of range(count)) await add(index).then(() => vi.setSystemTime(Date.now() + 1));
  return { store, sent, add, ...worker };
}

export async function pass(ms: number, stepMs = 250) {
  for (let passed = 0; passed < ms; passed += stepMs) await advance(stepMs);
}
