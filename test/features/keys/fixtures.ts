import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Database from 'libsql';
import { type ClientOptions, createClient, memoryStore, type Store } from 'surefetch';
import { sqliteStore } from 'surefetch/sqlite';
import { onTestFinished, vi } from 'vitest';
import { BASE_URL, QUICK, type Reply, reply, type Seen } from '../../support/mock-api.js';

export const UUID_V4 = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;
export const REPLAYED = { 'Idempotent-Replayed': 'true' };

export const PAY = { json: { amount: 5 }, intent: 'pay' };
export const PAY_MORE = { ...PAY, json: { amount: 6 } };

export const created = reply(201, { id: 1 });
export const replayed = reply(201, { id: 1 }, REPLAYED);

export const connect = (options: ClientOptions = {}) =>
  createClient({ baseUrl: BASE_URL, idempotency: true, retry: QUICK, ...options });

export const keysOf = (seen: Seen[]) => seen.map(({ headers }) => headers.get('idempotency-key'));

export const times = (count: number, each: Reply): Reply[] => Array(count).fill(each);

export function temporaryFile(name: string): string {
  const folder = mkdtempSync(join(tmpdir(), 'surefetch-keys-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, name);
}

export function openSqlite(file: string) {
  const db = new Database(file);
  // No test cuts the power, so waiting for the disk would only cost time.
  db.exec('PRAGMA synchronous = OFF');
  onTestFinished(() => void db.close());
  return db;
}

/** Each makes empty storage, and gives a function that opens it as another process would. */
export const STORAGES: [string, () => () => Store][] = [
  [
    'memoryStore',
    () => {
      const store = memoryStore();
      return () => ({ ...store });
    },
  ],
  [
    'sqliteStore',
    () => {
      const file = temporaryFile('intents.db');
      return () => sqliteStore(openSqlite(file));
    },
  ],
];

/** Holds whoever calls `pass()` until `open()`. */
export function createLatch() {
  let arrive!: () => void;
  let open!: () => void;
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  const opened = new Promise<void>((resolve) => (open = resolve));
  const pass = () => {
    arrive();
    return opened;
  };
  return { reached, open, pass };
}

/** A reply that is held back until `open()`. */
export function held(answer: Reply) {
  const latch = createLatch();
  return { ...latch, reply: ((request) => latch.pass().then(() => answer(request))) as Reply };
}

/** A lone call makes these store operations, in this order. */
export const STEPS = ['look', 'claim', 'look again', 'settle'] as const;

/** The same store, with `around` in charge of one of its operations. */
export function intercept(
  store: Store,
  step: (typeof STEPS)[number],
  around: (run: () => Promise<unknown>) => Promise<unknown>,
): Store {
  let count = 0;
  const wrap =
    (operation) =>
    (...args) =>
      STEPS[count++] === step ? around(() => operation(...args)) : operation(...args);
  const { intents } = store;
  return { ...store, intents: { ...intents, get: wrap(intents.get), swap: wrap(intents.swap) } };
}

/** Stops the wall clock until the test ends. Gives a function that sets it, in milliseconds from now. */
export function stopClock() {
  const start = Date.now();
  const now = vi.spyOn(Date, 'now').mockReturnValue(start);
  onTestFinished(() => now.mockRestore());
  return (elapsedMs: number) => void now.mockReturnValue(start + elapsedMs);
}
