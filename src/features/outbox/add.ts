import { randomId } from '../../base/ids.js';
import { KeyedMutex } from '../../base/mutex.js';
import { ignore } from '../../base/quietly.js';
import type { NewEntry } from '../../stores/store.js';
import { compose } from './compose.js';
import type { Context } from './context.js';
import { needsKey, writeRecord } from './record.js';
import type { Outbox } from './types.js';

/** An add always reaches the store before it first yields, while the caller's transaction is surely open. */
export function createAdd(context: Context): Outbox['add'] {
  // Each transaction has its own locks, so that none waits for another, or for a pool that they have used up.
  const lanesByTransaction = new WeakMap<object, KeyedMutex>();

  /** Keeps an entry from getting ahead of one in its lane that is still being read or stored. */
  function turnOf(lane: string | null, transaction: object | undefined, slow: boolean) {
    const lanes = lanesByTransaction.get(transaction ?? context) ?? new KeyedMutex();
    lanesByTransaction.set(transaction ?? context, lanes);
    // A transaction runs its statements in order, and a synchronous one cannot wait for a turn.
    const inOrder = lane === null || (transaction && !slow && !lanes.isLocked(lane));
    return inOrder ? undefined : lanes.lock(lane);
  }

  return async (method, path, options = {}) => {
    const { record, body } = compose(context.settings, method, path, options);
    const { id = randomId(), lane = null, transaction } = options;
    const entry = {
      id,
      lane,
      record: writeRecord({ ...record, keyPlace: needsKey(record) ? context.keyPlace : undefined }),
      token: randomId(),
    };
    const turn = turnOf(lane, transaction, body instanceof Blob);

    async function later(): Promise<NewEntry> {
      const bytes = body instanceof Blob ? new Uint8Array(await body.arrayBuffer()) : body;
      await turn?.acquired;
      return { ...entry, body: bytes };
    }
    const pending = body instanceof Blob || turn?.acquired ? later() : { ...entry, body };
    // The store reports a file that cannot be read, unless it has failed by then.
    if (pending instanceof Promise) pending.catch(ignore);
    try {
      await context.entries.add(context.owner, pending, transaction);
      return id;
    } finally {
      turn?.release();
    }
  };
}
