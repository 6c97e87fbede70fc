import { createClient, memoryStore } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { vi } from 'vitest';
import { BASE_URL } from '../support/mock-api.js';
import { RETENTION, wait } from './server.js';

// The three ways to make a write, behind one interface, through the public API alone.

export const WAYS = ['call', 'intent', 'entry'] as const;
export type Way = (typeof WAYS)[number];

export interface Write {
  method: string;
  json: unknown;
  /** Of the intent or the entry. */
  name: string;
  /** An entry has no signal, and only a plain call has a key of the caller's own. */
  signal?: AbortSignal;
  ownKey?: string;
  /** For `'both'`. */
  queued?: boolean;
  /** An entry is flushed until it is pending no longer, or for longer than a call may take. */
  waits?: boolean;
}

export interface Ending {
  got: 'success' | 'applied' | 'not-applied' | 'unknown';
  /** What the store holds: an intent's state, `'pending'` or the reason for an entry, or `'nothing'`. */
  kept: string;
  /** An entry has one only when it is parked. */
  error?: Error;
}

/** `'both'` makes one write under one intent, now directly and now through the outbox. */
export function createSender(way: Way | 'both', options: object) {
  const api = createClient({
    baseUrl: BASE_URL,
    scope: 'acme',
    store: memoryStore(),
    auth: () => 'Bearer token',
    idempotency: { retention: RETENTION },
    ...options,
  });
  const direct = directly(api, way !== 'call');
  const queue = way === 'entry' || way === 'both' ? throughOutbox(api, way === 'both') : undefined;
  const send = (write: Write) => (queue && (way === 'entry' || write.queued) ? queue : direct)(write);
  /** Makes the write, or makes it again as a user would. */
  return { api, send: (write: Write): Promise<Ending> => runToEnd(send(write)) };
}

function directly(api, underIntent: boolean) {
  return async ({ method, json, name, signal, ownKey }: Write) => {
    const intent = underIntent ? name : undefined;
    const ending = await api.request(method, 'orders', { json, intent, signal, idempotencyKey: ownKey }).then(
      () => ({ got: 'success' }),
      (error) => ({ got: error.outcome, error }),
    );
    return { ...ending, kept: await stateOf(api, name) };
  };
}

const stateOf = async (api, name: string) => (await api.intents.get(name))?.state ?? 'nothing';

function throughOutbox(api, underIntent: boolean) {
  const delivered = new Set();
  const errors = new Map();
  const outbox = createOutbox(api, {
    onDelivered: ({ id }) => delivered.add(id),
    onParked: ({ id, error }) => errors.set(id, error),
  });
  return async ({ method, json, name: id, waits }: Write) => {
    errors.delete(id);
    const before = await outbox.get(id);
    // Under an intent, adding it again after its delivery is still the same write.
    if (underIntent) delivered.delete(id);
    if (!before && !delivered.has(id)) {
      const intent = underIntent ? id : undefined;
      const error = await outbox.add(method, 'orders', { id, json, lane: 'orders', intent }).then(
        () => undefined,
        (error) => error,
      );
      if (error) return { got: error.outcome, kept: await stateOf(api, id), error };
    }
    // `retry` refuses what is not safe, and the entry then stays as it is.
    if (before?.state === 'parked') await outbox.retry(id, { json }).catch((error) => errors.set(id, error));
    await (waits ? drain(outbox, id) : outbox.flush());
    const entry = await outbox.get(id);
    const got = delivered.has(id) ? 'success' : entry?.outcome;
    return { got, kept: entry?.reason ?? entry?.state ?? 'nothing', error: errors.get(id) };
  };
}

export async function drain(outbox, id: string, forMs = 300_000): Promise<void> {
  const endsAt = performance.now() + forMs;
  await outbox.flush();
  for (
    let pauseMs = 100;
    (await outbox.get(id))?.state === 'pending' && performance.now() < endsAt;
    pauseMs *= 1.2
  ) {
    await wait(pauseMs);
    await outbox.flush();
  }
}

/** Moves the fake clock on for as long as `work` waits for it, and no further. */
export async function runToEnd<T>(work: Promise<T>): Promise<T> {
  let ended = false;
  const end = () => (ended = true);
  work.then(end, end);
  for (;;) {
    await new Promise(setImmediate);
    if (ended) return work;
    vi.advanceTimersToNextTimer();
  }
}
