import * as is from '../../base/checks.js';
import type { EntrySummary, Owners } from '../../stores/store.js';
import type { Adder } from './entry/add.js';
import { changeAll } from './entry/change-all.js';
import { outcomeOf } from './entry/doubt.js';
import { CannotRetry, revive, update } from './entry/edit.js';
import { describeEntry, listEntries } from './entry/info.js';
import { leaveIntent, UNSENT } from './entry/intent.js';
import { readRecord } from './entry/record.js';
import type { Setup } from './setup.js';
import type { ListOptions, OutboxScope, RetryAllOptions } from './types.js';
import type { Worker } from './worker/worker.js';

const LIST_RULES: is.Rules<ListOptions> = {
  state: is.oneOf('pending', 'parked'),
  reason: is.oneOf('rejected', 'expired', 'unconfirmed', 'exhausted', 'unresolved', 'unreadable'),
  after: is.text,
  limit: is.count,
};

const RETRY_ALL_RULES: is.Rules<RetryAllOptions> = { reason: LIST_RULES.reason, status: is.countAbove0 };

interface Internals {
  readonly setup: Setup;
  readonly worker: Worker;
  readonly adder: Adder;
}

/** The methods for the entries of `owner()`. `list`, `retryAll`, `resume` and `stats` cover `owners()`. */
export function createAdmin(
  { setup, worker, adder }: Internals,
  owner: () => string,
  owners: () => Owners = owner,
): OutboxScope {
  /** Makes a change that may leave an entry due. */
  async function change<T>(work: (own: string) => Promise<T>): Promise<T> {
    const own = owner();
    const result = await work(own);
    worker.visit(own);
    return result;
  }

  async function retryIfSafe(entry: EntrySummary): Promise<boolean> {
    try {
      await revive(setup, entry.owner, entry.id, {});
    } catch (error) {
      if (error instanceof CannotRetry) return false;
      throw error;
    }
    worker.visit(entry.owner);
    return true;
  }

  return {
    add: (method, path, options = {}) => change((own) => adder.add(own, method, path, options)),
    list: async (options = {}) => listEntries(setup, owners(), is.checkAll('', options, LIST_RULES)),
    async get(id) {
      is.check('id', id, is.text);
      const entry = await setup.entries.get(owner(), id);
      return entry && describeEntry(setup, entry);
    },
    async update(id, changes) {
      is.check('id', id, is.text);
      return change((own) => update(setup, own, id, changes));
    },
    async retry(id, options = {}) {
      is.check('id', id, is.text);
      await change((own) => revive(setup, own, id, options));
    },
    async retryAll(options = {}) {
      is.check('options', options, is.object);
      const { reason, status } = is.checkAll('', options, RETRY_ALL_RULES);
      const matches = (entry: EntrySummary): boolean =>
        !status || readRecord(entry)?.lastError?.status === status;
      return changeAll(setup, owners(), { filter: 'parked', reason }, matches, retryIfSafe);
    },
    async discard(id) {
      is.check('id', id, is.text);
      return change(async (own) => {
        const wasThere = await discard(setup, own, id);
        await worker.onDiscarded(own, id);
        return wasThere;
      });
    },
    resume: async () => worker.resume(owners()),
    async stats() {
      const own = owners();
      const counts = await setup.entries.count(own);
      const pausedUntil = typeof own === 'string' ? await worker.gates.pausedUntil(own) : undefined;
      return pausedUntil === undefined ? counts : { ...counts, pausedUntil };
    },
  };
}

/** An entry that cannot have been sent frees its intent. Any other leaves its intent pending. */
async function discard(setup: Setup, owner: string, id: string): Promise<boolean> {
  const { entries, changes } = setup;
  const entry = await entries.get(owner, id);
  if (!entry) return false;
  const record = readRecord(entry);
  const isUnsent = record?.intent && outcomeOf(entry, record) === 'not-applied';
  const wentUnsent = isUnsent && (await entries.remove(owner, id, entry.token));
  if (!wentUnsent && !(await entries.remove(owner, id))) return false;
  try {
    if (wentUnsent) await leaveIntent(setup, owner, record, UNSENT);
  } finally {
    // Only now, since a subscriber may look at the intent.
    changes.announce('discarded', owner, entry);
  }
  return true;
}
