import { isPrunable, isSameIntent } from '../records.js';
import type { IntentRecord, IntentStore, Owners, Store } from '../store.js';
import { memoryEntries } from './entries.js';

/** A store that lasts as long as the process. It guards against a double click, and not against a crash. */
export function memoryStore(): Store {
  return { intents: memoryIntents(), entries: memoryEntries() };
}

function memoryIntents(): IntentStore {
  const recordsByOwner = new Map<string, Map<string, IntentRecord>>();
  function recordsOf(owner: string): Map<string, IntentRecord> {
    const records = recordsByOwner.get(owner) ?? new Map();
    recordsByOwner.set(owner, records);
    return records;
  }
  const tablesOf = (owners: Owners): Map<string, IntentRecord>[] =>
    typeof owners === 'string'
      ? [recordsOf(owners)]
      : [...recordsByOwner.keys()].filter((owner) => owner.startsWith(owners.prefix)).map(recordsOf);
  return {
    get: async (owner, name) => recordsOf(owner).get(name),
    list: async (owners) => tablesOf(owners).flatMap((records) => [...records.values()]),
    async swap(owner, name, expected, next) {
      const records = recordsOf(owner);
      if (!isSameIntent(records.get(name), expected)) return false;
      if (next) records.set(name, next);
      else records.delete(name);
      return true;
    },
    async prune(owners, createdBy, version) {
      let count = 0;
      for (const records of tablesOf(owners)) {
        for (const [name, record] of records)
          if (isPrunable(record, createdBy, version) && records.delete(name)) count++;
      }
      return count;
    },
  };
}
