import { membersOf } from '../../base/json.js';
import { ignore, quietly } from '../../base/quietly.js';

export interface Tables {
  intents: IDBObjectStore;
  entries: IDBObjectStore;
  /** Apart from their entries, so that a claim does not write a large file again. */
  bodies: IDBObjectStore;
}

/**
 * Runs `work` in one transaction, and resolves once that is on disk. The work may await only this
 * database's requests: anything else lets the transaction commit half-way.
 */
export type Transact = <T>(
  mode: 'readonly' | 'readwrite',
  work: (tables: Tables) => Promise<T>,
) => Promise<T>;

export function connect(name: string): Transact {
  let opening: Promise<IDBDatabase> | undefined;

  async function begin(mode: IDBTransactionMode, mayReopen = true): Promise<IDBTransaction> {
    opening ??= open(name);
    const used = opening;
    try {
      return (await used).transaction(['intents', 'entries', 'bodies'], mode, { durability: 'strict' });
    } catch (error) {
      if (opening === used) opening = undefined;
      used.then((db) => db.close(), ignore);
      // The browser may close a connection at any time. We close ours for another tab's upgrade.
      if (mayReopen && membersOf(error).name === 'InvalidStateError') return begin(mode, false);
      throw error;
    }
  }

  return async (mode, work) => {
    try {
      return await complete(await begin(mode), work);
    } catch (cause) {
      throw new Error(`IndexedDB database "${name}" ${explain(cause)}.`, { cause });
    }
  };
}

/** Names no version, so that it opens a database that a later release has added to. */
async function open(name: string): Promise<IDBDatabase> {
  const request = indexedDB.open(name);
  request.onupgradeneeded = () => {
    const db = request.result;
    db.createObjectStore('intents', { keyPath: ['owner', 'name'] });
    db.createObjectStore('bodies');
    // `null` is not a key, so an entry that is not due, or has no lane, stays out of that index.
    const entries = db.createObjectStore('entries', { keyPath: 'seq', autoIncrement: true });
    entries.createIndex('owner', 'owner');
    entries.createIndex('id', ['owner', 'id'], { unique: true });
    entries.createIndex('due', ['owner', 'dueAt']);
    entries.createIndex('lane', ['owner', 'lane']);
    entries.createIndex('state', ['owner', 'state']);
  };
  const db = await resultOf(request);
  db.onversionchange = () => db.close();
  return db;
}

async function complete<T>(transaction: IDBTransaction, work: (tables: Tables) => Promise<T>): Promise<T> {
  const ended = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  const table = (name: keyof Tables): IDBObjectStore => transaction.objectStore(name);
  try {
    const tables = { intents: table('intents'), entries: table('entries'), bodies: table('bodies') };
    const [result] = await Promise.all([work(tables), ended]);
    return result;
  } catch (error) {
    // It may have aborted already, and then its own error is the cause of the rest.
    quietly(() => transaction.abort());
    throw transaction.error ?? error;
  }
}

export function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function explain(error: unknown): string {
  const { name, message } = membersOf(error);
  if (name === 'QuotaExceededError') return 'is full: the storage quota of this site is used up';
  if (name === 'SecurityError' || !quietly(() => indexedDB))
    return 'is not available: storage is forbidden or missing here';
  if (name === 'NotFoundError') return 'belongs to other code. Give indexedDbStore another name';
  return `could not be used (${name}: ${message})`;
}
