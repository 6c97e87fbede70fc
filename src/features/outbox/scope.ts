import * as is from '../../base/checks.js';
import { check, checkAll } from '../../base/checks.js';
import type { Owners } from '../../stores/store.js';
import type { Adder } from './add.js';
import type { Context } from './context.js';
import { describeEntry, listEntries } from './info.js';
import { holdsIntent, leaveIntent, UNSENT } from './intent.js';
import { readRecord } from './record.js';
import { revive } from './revive.js';
import type { ListOptions, OutboxScope } from './types.js';
import type { Worker } from './worker.js';

const LIST_RULES: Record<keyof ListOptions, is.Rule> = {
  state: is.oneOf('pending', 'parked'),
  limit: is.count,
};

interface Parts {
  readonly context: Context;
  readonly worker: Worker;
  readonly adder: Adder;
}

/** The methods for the entries of `owner()`. `list` and `stats` cover `owners()`. */
export function createScope(
  { context, worker, adder }: Parts,
  owner: () => string,
  owners: () => Owners = owner,
): OutboxScope {
  const { entries } = context;

  /** Makes a change that may leave an entry due. */
  async function change<T>(work: (own: string) => Promise<T>): Promise<T> {
    const own = owner();
    const result = await work(own);
    for (const pass of worker.passes) if (pass.isEndless) pass.visit(own);
    return result;
  }

  return {
    add: (method, path, options = {}) => change((own) => adder.add(own, method, path, options)),
    list: async (options = {}) => listEntries(context, owners(), checkAll('', options, LIST_RULES)),
    async get(id) {
      check('id', id, is.text);
      const entry = await entries.get(owner(), id);
      return entry && describeEntry(context, entry);
    },
    async retry(id, options = {}) {
      check('id', id, is.text);
      await change((own) => revive(context, own, id, options));
    },
    async discard(id) {
      check('id', id, is.text);
      return change(async (own) => {
        const found = await discard(context, own, id);
        worker.abandon(own, id);
        return found;
      });
    },
    stats: async () => entries.count(owners()),
  };
}

/** An entry that cannot have been sent frees its intent. Any other leaves that pending. */
async function discard(context: Context, owner: string, id: string): Promise<boolean> {
  const entry = await context.entries.get(owner, id);
  if (!entry) return false;
  const record = readRecord(entry);
  const isUnsent = record && holdsIntent(record) && entry.doubtAt === null;
  if (!isUnsent || !(await context.entries.remove(owner, id, entry.token)))
    return context.entries.remove(owner, id);
  await leaveIntent(context, owner, record, UNSENT);
  return true;
}
