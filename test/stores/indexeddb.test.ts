import 'fake-indexeddb/auto';
import { forceCloseDatabase, IDBFactory } from 'fake-indexeddb';
import { indexedDbStore } from 'surefetch/indexeddb';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { idsOf, queueOf } from './samples.js';

beforeEach(() => void vi.stubGlobal('indexedDB', new IDBFactory()));
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});

function openRaw(version: number): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open('surefetch', version);
    request.onupgradeneeded = () => request.result.createObjectStore('added');
    request.onsuccess = () => resolve(request.result);
    request.onblocked = () => reject(new Error('The upgrade is blocked.'));
  });
}

/** Fails the next such request for a body as a browser would: later, by an event. */
function failBodyOnce(method: 'get' | 'put', name: string) {
  const real = IDBObjectStore.prototype[method];
  const spy = vi.spyOn(IDBObjectStore.prototype, method).mockImplementation(function (...args) {
    if (this.name !== 'bodies') return real.apply(this, args);
    spy.mockRestore();
    const operation = () => {
      throw new DOMException('Simulated.', name);
    };
    return this.transaction._execRequestAsync({ source: this, operation });
  });
}

test('opens nothing until it is used, and then writes with strict durability', async () => {
  const transaction = vi.spyOn(IDBDatabase.prototype, 'transaction');
  const queue = queueOf(indexedDbStore());
  expect(await indexedDB.databases()).toEqual([]);
  await queue.add('a');
  expect(transaction).toHaveBeenLastCalledWith(expect.anything(), 'readwrite', { durability: 'strict' });
});

test('reopens a connection that the browser has closed', async () => {
  const transaction = vi.spyOn(IDBDatabase.prototype, 'transaction');
  const queue = queueOf(indexedDbStore());
  await queue.add('a');
  forceCloseDatabase(transaction.mock.contexts.at(-1));
  expect(idsOf(await queue.list())).toEqual(['a']);
});

test('lets another tab upgrade the database, and goes on using it', async () => {
  const queue = queueOf(indexedDbStore());
  await queue.add('a');
  (await openRaw(2)).close();
  expect(await queue.claimIds()).toEqual(['a']);
});

test('says so when the database is other code’s, or storage is missing', async () => {
  (await openRaw(1)).close();
  await expect(queueOf(indexedDbStore()).add('a')).rejects.toThrow('Give indexedDbStore another name');
  vi.stubGlobal('indexedDB', undefined);
  await expect(queueOf(indexedDbStore()).add('a')).rejects.toThrow('is not available');
});

test('a full store refuses an add whole, and harms no other entry', async () => {
  const queue = queueOf(indexedDbStore());
  await queue.add('a');
  failBodyOnce('put', 'QuotaExceededError');
  await expect(queue.add('b', { body: Uint8Array.of(1) })).rejects.toThrow('is full');
  expect(await queue.claimIds()).toEqual(['a']);
});

test('a body whose file is gone does not fail the claim', async () => {
  const queue = queueOf(indexedDbStore());
  const body = Uint8Array.of(1);
  for (const id of 'ab') await queue.add(id, { body });
  failBodyOnce('get', 'NotReadableError');
  expect((await queue.claim()).entries.map((entry) => entry.body)).toEqual([null, body]);
});
