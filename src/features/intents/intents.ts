import { amount, check, refuse, text } from '../../base/checks.js';
import type { IntentRecord, IntentStore } from '../../stores/store.js';
import type { ClientSettings } from '../options.js';
import { ownerOf } from './owner.js';
import { checkVersion, INTENT_VERSION, isRefused } from './rules.js';

export interface IntentInfo {
  name: string;
  key: string;
  /** `'pending'` means that the write may or may not have been applied. */
  state: 'pending' | 'done';
  /** Epoch milliseconds. */
  createdAt: number;
}

/** The intents of one base URL and scope. Each method rejects with a TypeError if there is no `store`. */
export interface Intents {
  /** Oldest first. */
  list(): Promise<IntentInfo[]>;
  get(name: string): Promise<IntentInfo | undefined>;
  /** Deletes an intent. The next call under its name is a new write. */
  forget(name: string): Promise<void>;
  /** Deletes and counts the `done` intents, and the keys kept for refused ones, from at least `olderThan` ms ago. */
  prune(options: { olderThan: number }): Promise<number>;
}

export function createIntents(settings: ClientSettings): Intents {
  const records = (): IntentStore => settings.store?.intents ?? refuse('intents needs the store option.');
  const read = async (name: string): Promise<IntentRecord | undefined> => {
    check('name', name, text);
    const record = await records().get(ownerOf(settings), name);
    return record && checkVersion(record);
  };
  return {
    async list() {
      const all = await records().list(ownerOf(settings));
      return all
        .filter((record) => !isRefused(checkVersion(record)))
        .map(infoOf)
        .sort((a, b) => a.createdAt - b.createdAt);
    },
    async get(name) {
      const record = await read(name);
      return record && !isRefused(record) ? infoOf(record) : undefined;
    },
    async forget(name) {
      let record = await read(name);
      while (record && !(await records().swap(ownerOf(settings), name, record, undefined)))
        record = await read(name);
    },
    async prune(options) {
      check('olderThan', options?.olderThan, amount);
      return records().prune(
        ownerOf(settings),
        Math.max(0, Math.floor(Date.now() - options.olderThan)),
        INTENT_VERSION,
      );
    },
  };
}

function infoOf({ name, key, state, createdAt }: IntentRecord): IntentInfo {
  return { name, key, state, createdAt };
}
