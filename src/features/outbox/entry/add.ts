import { digestText, randomId } from '../../../base/ids.js';
import { membersOf } from '../../../base/json.js';
import { KeyedMutex, type Lock } from '../../../base/mutex.js';
import { isPromise } from '../../../base/promises.js';
import { ignore } from '../../../base/quietly.js';
import type { NewEntry } from '../../../stores/store.js';
import { OutboxError } from '../errors.js';
import type { Setup } from '../setup.js';
import type { AddOptions } from '../types.js';
import { hasTextBody, isSameBody } from './body.js';
import { compose } from './compose.js';
import { leaveIntent, UNSENT, withIntent } from './intent.js';
import { type EntryRecord, readRecord, type StoredRequest, writeRecord } from './record.js';

/** How many adds with an unknown outcome are remembered. */
const MAX_UNCERTAIN = 1000;

/** Stores new entries, those of one lane in the order in which they came. */
export class Adder {
  readonly #setup: Setup;
  /** Each transaction has its own locks, so that none waits for another, or for a pool that they have used up. */
  readonly #lanesByTransaction = new WeakMap<object, KeyedMutex>();
  readonly #ids = new KeyedMutex();
  /** Adds that may have been stored. Such an entry may be delivered before it is added again, so it keeps its key. */
  readonly #uncertain = new Map<string, StoredRequest>();

  constructor(setup: Setup) {
    this.#setup = setup;
  }

  /** With a transaction, it calls the store before its first `await`, while the transaction is surely open. */
  async add(owner: string, method: string, path: string, options: AddOptions): Promise<string> {
    const composed = compose(this.#setup, method, path, options);
    const { intent, lane = null, transaction } = options;
    const id = options.id ?? (intent ? digestText(`intent ${intent}`) : randomId());
    // An intent is no part of the transaction, so an entry that may be rolled back takes it when it is sent.
    const idLock = intent && !transaction ? this.#ids.lock(owner + id) : undefined;
    const isSlow = isPromise(composed) || this.#uncertain.has(owner + id);
    const laneLock = this.#lockLane(owner, lane, transaction, isSlow);

    let request: StoredRequest | undefined;
    let entry: NewEntry | undefined;
    const entryOf = (ready: StoredRequest): NewEntry => {
      const { record, body } = ready;
      const notBefore = (record.runAt ?? 0) > Date.now() ? record.runAt : undefined;
      request = ready;
      entry = { id, lane, record: writeRecord(record), body, token: randomId(), notBefore };
      return entry;
    };
    const whenReady = async (): Promise<StoredRequest> => {
      const ready = await this.#withEarlierKey(owner + id, await composed);
      await Promise.all([laneLock?.acquired, idLock?.acquired]);
      return ready;
    };

    try {
      const named = idLock && (await withIntent(this.#setup, owner, id, await whenReady()));
      if (named === 'done') return id;
      const mustWait = isSlow || laneLock?.acquired;
      const pending = named ? entryOf(named) : mustWait ? whenReady().then(entryOf) : entryOf(composed);
      // The store reports a file that cannot be read, unless it has failed by then.
      if (isPromise(pending)) pending.catch(ignore);
      const holder = await this.#setup.entries.add(owner, pending, transaction);
      this.#uncertain.delete(owner + id);
      if (holder && request) await checkIsSameRequest(holder, request);
      if (!holder && entry) this.#setup.changes.announce('added', owner, entry);
      return id;
    } catch (error) {
      throw await this.#failed(owner, id, request, error);
    } finally {
      laneLock?.release();
      idLock?.release();
    }
  }

  /** Keeps an entry from getting ahead of one in its lane that is still being read or stored. */
  #lockLane(
    owner: string,
    lane: string | null,
    transaction: object | undefined,
    isSlow: boolean,
  ): Lock | undefined {
    if (lane === null) return undefined;
    const lanes = this.#lanesByTransaction.get(transaction ?? this) ?? new KeyedMutex();
    this.#lanesByTransaction.set(transaction ?? this, lanes);
    // A transaction runs its statements in order, and a synchronous one cannot wait for a lock.
    return transaction && !isSlow && !lanes.isLocked(owner + lane) ? undefined : lanes.lock(owner + lane);
  }

  async #withEarlierKey(name: string, request: StoredRequest): Promise<StoredRequest> {
    const earlier = this.#uncertain.get(name);
    if (!earlier || request.record.intent || !(await isSameRequest(earlier, request))) return request;
    return { ...request, record: { ...request.record, key: earlier.record.key } };
  }

  /** Returns the error for the caller. */
  async #failed(
    owner: string,
    id: string,
    request: StoredRequest | undefined,
    cause: unknown,
  ): Promise<unknown> {
    const { name, outcome, message } = membersOf(cause);
    // An intent's error has an outcome too, which is that of its write.
    if (outcome !== 'unknown' || name === 'IntentError') {
      // An intent that cannot be freed stays pending, which is safe.
      if (request) await leaveIntent(this.#setup, owner, request.record, UNSENT).catch(ignore);
      return cause;
    }
    if (request) this.#uncertain.set(owner + id, request);
    const [oldest = ''] = this.#uncertain.keys();
    if (this.#uncertain.size > MAX_UNCERTAIN) this.#uncertain.delete(oldest);
    const reason = cause instanceof OutboxError ? cause.reason : 'store';
    const advice = `Outbox entry "${id}" may have been added. Add it again with that id.`;
    return new OutboxError(`${message} ${advice}`, { reason, outcome, id, cause });
  }
}

/** Whether both would be one write. `meta`, `context`, `timeout`, `runAt` and the lane do not count. */
async function isSameRequest(a: StoredRequest, b: StoredRequest): Promise<boolean> {
  function headOf({ method, target, template, headers, laterHeaders, form, intent }: EntryRecord): string {
    // A form's type has its boundary in it.
    const isFixed = ([name]: [string, unknown]): boolean =>
      !laterHeaders?.includes(name) && !(form && name === 'content-type');
    return JSON.stringify([
      method,
      template ?? target,
      Object.entries(headers).filter(isFixed).sort(),
      intent?.name,
    ]);
  }
  const isInTemplate = !!a.record.template && hasTextBody(a.record) && hasTextBody(b.record);
  return headOf(a.record) === headOf(b.record) && (isInTemplate || isSameBody(a, b));
}

async function checkIsSameRequest(holder: NewEntry, request: StoredRequest): Promise<void> {
  const record = readRecord(holder);
  if (record && (await isSameRequest({ record, body: holder.body }, request))) return;
  const { intent } = request.record;
  const name = `Outbox entry "${holder.id}"${intent ? `, for intent "${intent.name}",` : ''}`;
  throw new OutboxError(
    `${name} is already queued with a different request, so this one was not added. To correct it, use retry, update or discard.`,
    { reason: 'conflict', outcome: 'not-applied', id: holder.id },
  );
}
