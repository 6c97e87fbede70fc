import { afterChange, isPrunable, isSameIntent, refuseTransaction, stateOf, summaryOf } from '../records.js';
import type { EntryStore, EntrySummary, IntentRecord, IntentStore, Store } from '../store.js';
import { Queue, storedOf } from './queue.js';

/** A store that lasts as long as the process. It guards against a double click, and not against a crash. */
export function memoryStore(): Store {
  return { intents: memoryIntents(), entries: memoryEntries() };
}

function perOwner<Value>(create: () => Value): (owner: string) => Value {
  const values = new Map<string, Value>();
  return (owner) => {
    const value = values.get(owner) ?? create();
    values.set(owner, value);
    return value;
  };
}

function memoryIntents(): IntentStore {
  const recordsOf = perOwner(() => new Map<string, IntentRecord>());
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

function memoryEntries(): EntryStore {
  const queueOf = perOwner(() => new Queue());
  return {
    async add(owner, entry, transaction) {
      refuseTransaction(transaction);
      queueOf(owner).add(await entry, Date.now());
    },
    async claim(owner, request) {
      const now = Date.now();
      return { entries: queueOf(owner).claim(request, now), now };
    },
    async renew(owner, id, token, leaseMs) {
      const node = queueOf(owner).held(id, token);
      if (node) queueOf(owner).change(node, { dueAt: Date.now() + leaseMs });
      return node !== undefined;
    },
    async update(owner, id, token, change) {
      const node = queueOf(owner).held(id, token);
      if (!node) return false;
      node.body = change.body ?? node.body;
      queueOf(owner).change(node, afterChange(change, Date.now()));
      return true;
    },
    async remove(owner, id, token) {
      const node = queueOf(owner).held(id, token);
      if (node) queueOf(owner).remove(node);
      return node !== undefined;
    },
    async get(owner, id) {
      const node = queueOf(owner).nodes.get(id);
      return node && storedOf(node);
    },
    async list(owner, state, limit) {
      const found: EntrySummary[] = [];
      for (const { entry } of queueOf(owner).nodes.values()) {
        if (found.length >= limit) break;
        if (!state || stateOf(entry) === state) found.push(summaryOf(entry));
      }
      return found;
    },
    count: async (owner) => ({ ...queueOf(owner).counts }),
    now: async () => Date.now(),
  };
}
