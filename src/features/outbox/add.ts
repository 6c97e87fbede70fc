import { digestText, randomId } from '../../base/ids.js';
import { membersOf } from '../../base/json.js';
import { KeyedMutex, type Lock } from '../../base/mutex.js';
import { isPromise } from '../../base/promises.js';
import { ignore } from '../../base/quietly.js';
import type { Awaitable } from '../../base/types.js';
import type { NewEntry } from '../../stores/store.js';
import { scopeOf } from '../intents/owner.js';
import { callOf } from './call.js';
import { compose } from './compose.js';
import type { Context } from './context.js';
import { OutboxError } from './errors.js';
import { leaveIntent, takeIntent, UNSENT } from './intent.js';
import { isSameRequest, needsKey, readRecord, type StoredRequest, writeRecord } from './record.js';
import type { AddOptions } from './types.js';

/** How many adds with an unknown outcome are remembered. */
const MAX_UNCONFIRMED = 1000;

/** Stores new entries, those of one lane in the order in which they came. */
export class Adder {
  readonly #context: Context;
  /** Each transaction has its own locks, so that none waits for another, or for a pool that they have used up. */
  readonly #lanesByTransaction = new WeakMap<object, KeyedMutex>();
  readonly #ids = new KeyedMutex();
  /** One of these may be stored and delivered before it is added again, so it is added with the same key. */
  readonly #unconfirmed = new Map<string, StoredRequest>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** It reaches the store before it first yields, while the caller's transaction is surely open. */
  async add(owner: string, method: string, path: string, options: AddOptions): Promise<string> {
    const composed = compose(this.#context.settings, method, path, options);
    const { intent, lane = null, transaction } = options;
    const id = options.id ?? (intent ? digestText(`intent ${intent}`) : randomId());
    // An intent is no part of the transaction, so an entry that may be rolled back takes it when it is sent.
    const idLock = intent && !transaction ? this.#ids.lock(owner + id) : undefined;
    const isSlow = isPromise(composed);
    const laneLock = this.#lockLane(owner, lane, transaction, isSlow);

    let request: StoredRequest | undefined;
    const entryOf = (ready: StoredRequest): NewEntry => {
      request = ready;
      return { id, lane, record: writeRecord(ready.record), body: ready.body, token: randomId() };
    };
    const whenReady = async (): Promise<NewEntry> => {
      const keyed = this.#withKey(owner + id, await composed);
      await Promise.all([laneLock?.acquired, idLock?.acquired]);
      return entryOf(idLock ? await this.#withIntent(owner, id, keyed) : keyed);
    };
    const pending: Awaitable<NewEntry> =
      isPromise(composed) || laneLock?.acquired || idLock
        ? whenReady()
        : entryOf(this.#withKey(owner + id, composed));
    // The store reports a file that cannot be read, unless it has failed by then.
    if (isPromise(pending)) pending.catch(ignore);

    try {
      const holder = await this.#context.entries.add(owner, pending, transaction);
      this.#unconfirmed.delete(owner + id);
      if (holder && request) refuseAnother(holder, request);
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

  #withKey(name: string, request: StoredRequest): StoredRequest {
    const earlier = this.#unconfirmed.get(name);
    const { key, intent } = (earlier && isSameRequest(earlier, request) ? earlier : request).record;
    const keyPlace = needsKey(request.record) ? this.#context.keyPlace : undefined;
    return { ...request, record: { ...request.record, keyPlace, ...(!intent && { key }) } };
  }

  async #withIntent(owner: string, id: string, request: StoredRequest): Promise<StoredRequest> {
    const context = this.#context;
    // A request with blanks is not known yet, and one that is queued has been counted.
    if (request.record.blanks || (await context.entries.get(owner, id))) return request;
    const call = callOf(context.settings, scopeOf(owner), request);
    const taken = await takeIntent(context, owner, request.record, call);
    if ('error' in taken) throw taken.error;
    return { ...request, ...taken };
  }

  /** Gives the error for the caller. */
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
      if (request) await leaveIntent(this.#context, owner, request.record, UNSENT).catch(ignore);
      return cause;
    }
    if (request) this.#unconfirmed.set(owner + id, request);
    const [oldest = ''] = this.#unconfirmed.keys();
    if (this.#unconfirmed.size > MAX_UNCONFIRMED) this.#unconfirmed.delete(oldest);
    return new OutboxError(
      `${message} Outbox entry "${id}" may have been added. Add it again with that id.`,
      {
        reason: cause instanceof OutboxError ? cause.reason : 'store',
        outcome,
        id,
        cause,
      },
    );
  }
}

function refuseAnother(holder: NewEntry, request: StoredRequest): void {
  const record = readRecord(holder);
  if (record && isSameRequest({ record, body: holder.body }, request)) return;
  const { intent } = request.record;
  const name = `Outbox entry "${holder.id}"${intent ? `, for intent "${intent.name}",` : ''}`;
  throw new OutboxError(
    `${name} is already queued with a different request, so this one was not added. To correct it, use retry or discard.`,
    { reason: 'conflict', outcome: 'not-applied', id: holder.id },
  );
}
