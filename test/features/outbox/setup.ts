import { type ClientOptions, createClient, type Store } from 'surefetch';
import { createOutbox, type OutboxOptions } from 'surefetch/outbox';
import { afterEach, beforeEach, onTestFinished, vi } from 'vitest';
import { HOUR, queueOf } from '../../stores/samples.js';
import { BASE_URL, type Seen } from '../../support/mock-api.js';

export const RETENTION = 24 * HOUR;

/** One attempt per claim, and a backoff that only `elapse` gets past. */
export function clientOn(store: Store, options?: ClientOptions) {
  return createClient({
    baseUrl: BASE_URL,
    scope: 'acme',
    store,
    idempotency: { retention: RETENTION },
    retry: { limit: 0, baseDelay: HOUR, maxDelay: 1000 * HOUR },
    ...options,
  });
}

/** An outbox that stops with the test, and the events that it has reported. */
export function outboxOn(store: Store, options?: OutboxOptions, client?: ClientOptions) {
  const events = { delivered: [], parked: [], errors: [] };
  const outbox = createOutbox(clientOn(store, client), {
    onDelivered: (event) => events.delivered.push(event),
    onParked: (event) => events.parked.push(event),
    onError: (error) => events.errors.push(error),
    ...options,
  });
  onTestFinished(outbox.stop);
  return { outbox, ...events };
}

/** One worker for every scope, whose `auth` names the scope. */
export function workerOn(store: Store, options?: OutboxOptions, client?: ClientOptions) {
  const auth = ({ scope }) => `Bearer ${scope}`;
  return outboxOn(store, { scopes: 'all', ...options }, { scope: undefined, auth, ...client });
}

/** Ends every lease and backoff, and makes all doubt `ms` older. No fake clock reaches into Postgres. */
export async function elapse(store: Store, ms = 0) {
  const queue = queueOf(store);
  for (const entry of await queue.list()) {
    if (entry.attempts === 0) continue;
    await queue.update(entry.id, entry.token, { ...entry, doubtAt: entry.doubtAt && entry.doubtAt - ms });
  }
}

/** The store with some of its methods for entries replaced. */
export function withEntries(store: Store, methods: Partial<Store['entries']>): Store {
  return { ...store, entries: { ...store.entries, ...methods } };
}

/** Holds whoever calls `wait` until `open`. */
export function createGate() {
  let arrive: () => void;
  let open: () => void;
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  const opened = new Promise<void>((resolve) => (open = resolve));
  onTestFinished(open);
  function wait() {
    arrive();
    return opened;
  }
  /** A reply that is held at the gate. */
  const before = (reply) => (request: Seen) => wait().then(() => reply(request));
  return { reached, open, wait, before };
}

/** A file that cannot be read until the gate opens. */
export function slowBlob(gate: ReturnType<typeof createGate>) {
  const blob = new Blob(['file']);
  blob.arrayBuffer = () => gate.wait().then(() => Blob.prototype.arrayBuffer.call(blob));
  return blob;
}

export const keysOf = (seen: Seen[]) => seen.map(({ headers }) => headers.get('idempotency-key'));
export const pathsOf = (seen: Seen[]) => seen.map(({ url }) => url.pathname.replace('/v1/', ''));

/** For `vi.waitFor`, whose own limit of a second would make a test depend on speed. */
export const PATIENTLY = { timeout: 15_000, interval: 5 };

export const range = (length: number) => Array.from({ length }, (_, index) => index);

/** Makes `inBrowser()` true until globals are unstubbed. */
export const pretendBrowser = () => vi.stubGlobal('isSecureContext', true);

/** Lets all that waits on no timer run. A fake clock stands still meanwhile. */
export async function settle() {
  for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate);
}

/** Moves a fake clock on. */
export async function advance(ms: number) {
  await settle();
  await vi.advanceTimersByTimeAsync(ms);
  await settle();
}

export function useFakeClock() {
  beforeEach(() => void vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'] }));
  afterEach(() => {
    vi.useRealTimers();
    vi.unstubAllGlobals();
  });
}
