import { check, text } from '../../base/checks.js';
import { isPrunable, isSameIntent } from '../records.js';
import type { IntentRecord, IntentStore, Owners, Store } from '../store.js';
import { connect, resultOf, type Transact } from './connection.js';
import { indexedDbEntries } from './entries.js';

/**
 * A store in the browser's IndexedDB, shared by all tabs and workers of the origin. It opens the
 * database on first use.
 * @throws TypeError if `name` is not a non-empty string.
 */
export function indexedDbStore(name = 'surefetch'): Store {
  check('name', name, text);
  const transact = connect(name);
  return { intents: indexedDbIntents(transact), entries: indexedDbEntries(transact) };
}

type Row = IntentRecord & { readonly owner: string };

function indexedDbIntents(transact: Transact): IntentStore {
  function allOf(intents: IDBObjectStore, owners: Owners): Promise<Row[]> {
    // An array sorts after every string. After the prefix, an owner goes on with a quotation mark.
    const range =
      typeof owners === 'string'
        ? IDBKeyRange.bound([owners], [owners, []])
        : IDBKeyRange.bound([owners.prefix], [`${owners.prefix}\uffff`]);
    return resultOf(intents.getAll(range));
  }

  return {
    get: (owner, name) =>
      transact('readonly', async ({ intents }) => {
        const row: Row | undefined = await resultOf(intents.get([owner, name]));
        return row && recordOf(row);
      }),
    list: (owners) =>
      transact('readonly', async ({ intents }) => (await allOf(intents, owners)).map(recordOf)),
    swap: (owner, name, expected, next) =>
      transact('readwrite', async ({ intents }) => {
        if (!isSameIntent(await resultOf(intents.get([owner, name])), expected)) return false;
        if (next) intents.put({ ...next, owner });
        else intents.delete([owner, name]);
        return true;
      }),
    prune: (owners, createdBy, version) =>
      transact('readwrite', async ({ intents }) => {
        const old = (await allOf(intents, owners)).filter((row) => isPrunable(row, createdBy, version));
        for (const { owner, name } of old) intents.delete([owner, name]);
        return old.length;
      }),
  };
}

function recordOf({ owner: _owner, ...record }: Row): IntentRecord {
  return record;
}
