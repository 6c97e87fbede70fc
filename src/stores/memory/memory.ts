import { isPrunable, isSameIntent } from '../records.js';
import type { IntentRecord, IntentStore, Store } from '../store.js';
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
  return {
    get: async (owner, name) => recordsOf(owner).get(name),
    list: async (owner) => [...recordsOf(owner).values()],
    async swap(owner, name, expected, next) {
      const records = recordsOf(owner);
      if (!isSameIntent(records.get(name), expected)) return false;
      if (next) records.set(name, next);
      else records.delete(name);
      return true;
    },
    async prune(owner, createdBy, version) {
      const records = recordsOf(owner);
      const before = records.size;
      for (const [name, record] of records) if (isPrunable(record, createdBy, version)) records.delete(name);
      return before - records.size;
    },
  };
}
