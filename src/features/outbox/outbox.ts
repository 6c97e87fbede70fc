import * as is from '../../base/checks.js';
import { check, checkAll, refuse } from '../../base/checks.js';
import type { Intents } from '../intents/intents.js';
import { ownerOf } from '../intents/owner.js';
import { keyPlaceOf } from '../keys/attach.js';
import { type ClientSettings, settingsOf } from '../options.js';
import { createAdd } from './add.js';
import type { Context } from './context.js';
import { type Background, flush, runInBackground } from './loops.js';
import { detailsOf, infoOf } from './record.js';
import { revive } from './revive.js';
import type { Outbox, OutboxOptions } from './types.js';
import { Worker } from './worker.js';

const RULES: is.Rules = {
  concurrency: ['an integer above 0', (value) => Number.isSafeInteger(value) && (value as number) > 0],
  lease: ['a finite number above 0', (value) => Number.isFinite(value) && (value as number) > 0],
  onDelivered: is.callback,
  onParked: is.callback,
  onError: is.callback,
};

/**
 * Makes an outbox, for writes that must survive being offline or killed. It starts nothing by itself.
 * @throws TypeError that names a bad option, or one that the client lacks.
 */
export function createOutbox<Meta = unknown>(
  api: { readonly intents: Intents },
  options: OutboxOptions<Meta> = {},
): Outbox<Meta> {
  const context = contextOf(settingsOf(api), options as OutboxOptions);
  const { entries, owner, settings } = context;
  /** A `flush` or `stop` that `onDelivered` calls must not wait for the delivery that waits for it. */
  let handingOver = false;
  const worker = new Worker({
    ...context,
    onDelivered(event) {
      handingOver = true;
      try {
        return context.onDelivered?.(event);
      } finally {
        handingOver = false;
      }
    },
  });
  const add = createAdd(context);
  let background: Background | undefined;
  let stops = 0;

  const outbox: Outbox = {
    async add(method, path, options = {}) {
      const id = await add(method, path, options);
      background?.wake();
      return id;
    },
    async flush() {
      if (handingOver) return { delivered: 0, ...(await entries.count(owner)) };
      const stopsBefore = stops;
      return flush(context, worker, () => stops === stopsBefore);
    },
    start() {
      background ??= runInBackground(context, worker);
    },
    async stop() {
      stops++;
      background?.stop();
      background = undefined;
      if (!handingOver) await worker.drain();
    },
    async list(options = {}) {
      const { state, limit = Infinity } = checkAll('', options, {
        state: is.oneOf('pending', 'parked'),
        limit: is.count,
      });
      return (await entries.list(owner, state, limit)).map((entry) => infoOf(entry));
    },
    async get(id) {
      check('id', id, is.text);
      const entry = await entries.get(owner, id);
      return entry && detailsOf(entry, settings.parseJson);
    },
    async discard(id) {
      check('id', id, is.text);
      const found = await entries.remove(owner, id);
      worker.abandon(id);
      background?.wake();
      return found;
    },
    async retry(id, options = {}) {
      check('id', id, is.text);
      await revive(context, id, options);
      background?.wake();
    },
  };
  // `meta` comes back as it was added, which only the caller can vouch for.
  return outbox as Outbox<Meta>;
}

function contextOf(settings: ClientSettings, options: OutboxOptions): Context {
  const { store, scope, idempotency } = settings;
  if (!store) refuse('An outbox needs a client with the store option.');
  if (!scope)
    refuse(
      "An outbox needs a client with the scope option, so that no entry goes out with another account's credentials.",
    );
  if (!idempotency.declared || idempotency.retention === undefined) {
    refuse('An outbox needs a client with idempotency.retention: how long the server remembers a key.');
  }
  if (idempotency.reserve)
    refuse('An outbox cannot use idempotency.reserve: it must have its key while offline.');
  const given = checkAll('', options, RULES);
  return {
    concurrency: 8,
    ...given,
    keyPlace: JSON.stringify(keyPlaceOf(settings)),
    lease: Math.ceil(given.lease ?? 60_000),
    settings,
    entries: store.entries,
    owner: ownerOf(settings),
  };
}
