import { amount, check, oneOf, refuse, text } from '../../base/checks.js';
import { TimeoutError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { checkLimits, createLimits, type Limits, within } from '../../base/limits.js';
import type { IntentRecord, IntentStore } from '../../stores/store.js';
import type { ClientSettings } from '../options.js';
import { ownerOf, ownerPrefixOf } from './owner.js';
import { checkVersion, INTENT_VERSION, isRejected } from './rules.js';

export interface IntentInfo {
  name: string;
  key: string;
  /** `'pending'` means that the write may or may not have been applied. */
  state: 'pending' | 'done';
  /** Epoch milliseconds. */
  createdAt: number;
}

/**
 * The intents of one base URL and scope. Each method rejects with a TypeError if there is no `store`, and with
 * a `TimeoutError` at the client's `deadline`.
 */
export interface Intents {
  /** Oldest first. */
  list(): Promise<IntentInfo[]>;
  get(name: string): Promise<IntentInfo | undefined>;
  /** Deletes an intent. The next call under its name is a new write. */
  forget(name: string): Promise<void>;
  /**
   * Deletes the `done` intents that are at least `olderThan` milliseconds old, and resolves to the count. It also
   * deletes the keys kept for rejected writes. With `scopes: 'all'`, it covers every scope of the base URL.
   * @throws TypeError if the client has no `scope`, and every intent belongs to some scope.
   */
  prune(options: { olderThan: number; scopes?: 'all' | undefined }): Promise<number>;
}

export function createIntents(settings: ClientSettings): Intents {
  const records = (): IntentStore => settings.store?.intents ?? refuse('intents needs the store option.');
  const read = async (name: string): Promise<IntentRecord | undefined> => {
    check('name', name, text);
    const record = await records().get(ownerOf(settings), name);
    return record && checkVersion(record);
  };
  return {
    list: () =>
      byDeadline(settings, 'list', async () => {
        const all = await records().list(ownerOf(settings));
        return all
          .filter((record) => !isRejected(checkVersion(record)))
          .map(infoOf)
          .sort((a, b) => a.createdAt - b.createdAt);
      }),
    get: (name) =>
      byDeadline(settings, 'get', async () => {
        const record = await read(name);
        return record && !isRejected(record) ? infoOf(record) : undefined;
      }),
    forget: (name) =>
      byDeadline(settings, 'forget', async (limits) => {
        for (let record = await read(name); record; record = await read(name)) {
          // By now the caller may have given up, and used the name again.
          checkLimits(limits);
          if (await records().swap(ownerOf(settings), name, record, undefined)) return;
        }
      }),
    prune: (options) =>
      byDeadline(settings, 'prune', async () => {
        check('olderThan', options?.olderThan, amount);
        const createdBy = Math.max(0, Math.floor(Date.now() - options.olderThan));
        if (options.scopes !== undefined) check('scopes', options.scopes, oneOf('all'));
        const [own, all] = [ownerOf(settings), { prefix: ownerPrefixOf(settings) }];
        const count = await records().prune(options.scopes ? all : own, createdBy, INTENT_VERSION);
        if (count > 0 || options.scopes || settings.scope) return count;
        const isMistake = !(await records().list(own)).length && (await records().list(all)).length > 0;
        return isMistake
          ? refuse("Every intent has a scope, and this client has none: pass scopes: 'all'.")
          : 0;
      }),
  };
}

/** A store may hang, as a pool with no free connection does. After a timeout, its change may still be made. */
async function byDeadline<T>(
  { deadline }: ClientSettings,
  name: keyof Intents,
  work: (limits: Limits) => Promise<T>,
): Promise<T> {
  const limits = createLimits([], 'deadline', deadline);
  return within(limits, work(limits)).catch((thrown) => {
    if (!(thrown instanceof Failure)) throw thrown;
    const outcome = name === 'list' || name === 'get' ? 'not-applied' : 'unknown';
    const message = `intents.${name}() ${thrown.message}, waiting for the store.`;
    throw new TimeoutError(message, { method: '', url: '', attempts: 0, outcome });
  });
}

function infoOf({ name, key, state, createdAt }: IntentRecord): IntentInfo {
  return { name, key, state, createdAt };
}
