import * as is from '../../base/checks.js';
import { check, refuse } from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import { onAbort } from '../../base/limits.js';
import type { Store } from '../../stores/store.js';
import type { Intents } from '../intents/intents.js';
import { ownerOf } from '../intents/owner.js';
import { settingsOf } from '../options.js';
import { Adder } from './add.js';
import { Background } from './background.js';
import { subscribe } from './changes.js';
import { type Context, contextOf } from './context.js';
import { Flush } from './flush.js';
import type { Pass } from './pass.js';
import { createScope } from './scope.js';
import type { FlushResult, Outbox, OutboxOptions } from './types.js';
import { Worker } from './worker.js';

/** Once it has aborted the attempts, how long `stop` waits for their entries to be stored. */
const GRACE_MS = 1000;

/**
 * Makes an outbox, for writes that must survive being offline or killed. It starts nothing by itself.
 * @throws TypeError that names a bad option, or one that the client lacks.
 */
export function createOutbox<Meta = unknown, Ref = string>(
  api: { readonly intents: Intents },
  options: OutboxOptions<Meta, Ref> = {},
): Outbox<Meta> {
  // `meta` and refs come back as they were added, which only the caller can vouch for.
  const context = contextOf(settingsOf(api), options as OutboxOptions<unknown, unknown>);
  const { settings, scopes, owners, report } = context;
  const worker = new Worker(context);
  const parts = { context, worker, adder: new Adder(context) };
  const ownScope = (): string =>
    settings.scope ? ownerOf(settings) : refuse('The client has no scope. Name one with outbox.scope(name).');
  let background: Background | undefined;

  // `flush` and `stop` are often handed to a timer or an event, so they pass over whatever else they are given.
  const outbox: Outbox = {
    ...createScope(parts, ownScope, owners),
    scope(name) {
      check('name', name, is.text);
      if (!scopes && name !== settings.scope)
        refuse("This outbox sends only the entries of its client's scope. For others, set scopes: 'all'.");
      return createScope(parts, () => ownerOf({ ...settings, scope: name }));
    },
    async flush(given) {
      const { now = false } = membersOf(given);
      check('now', now, is.flag);
      return flush(context, worker, now === true);
    },
    start() {
      owners();
      worker.permission.recordStart();
      worker.hurry();
      if (background?.isWanted) return background.visitAll();
      const pass = new Background(context);
      background = pass;
      void during(worker, pass, () => pass.run(worker));
    },
    async stop(given) {
      const { signal } = membersOf(given);
      if (signal !== undefined)
        check('signal', signal, ['an AbortSignal', (it) => !!membersOf(it).addEventListener]);
      await stop(context, worker, signal as AbortSignal | undefined);
    },
    subscribe(listener) {
      check('listener', listener, is.callback);
      return subscribe(
        settings.store as Store,
        owners(),
        () => void (async () => listener())().catch(report),
      );
    },
  };
  return outbox as Outbox<Meta>;
}

/** The pass hears of the worker's deliveries, and is stopped with it, for as long as `work` runs. */
async function during<T>(worker: Worker, pass: Pass, work: () => Promise<T>): Promise<T> {
  worker.passes.add(pass);
  try {
    return await work();
  } finally {
    worker.passes.delete(pass);
  }
}

async function flush(context: Context, worker: Worker, now: boolean): Promise<FlushResult> {
  const pass = new Flush(context);
  const delivered = await during(worker, pass, async () => {
    if (!(await context.callbacks.isCaller())) return pass.run(worker, now);
    // A callback cannot wait for the slots, as it holds one. The passes that are running do its work.
    worker.passes.delete(pass);
    await pass.prepare(worker, now);
    await Promise.all([...worker.passes].map((running) => running.catchUp()));
    return 0;
  });
  const { pending, parked } = await context.entries.count(context.owners());
  return { delivered, pending, parked };
}

async function stop(context: Context, worker: Worker, signal: AbortSignal | undefined): Promise<void> {
  worker.halt();
  const drained = (butForCallbacks: boolean) => (): boolean => worker.isDrained({ butForCallbacks });
  const stopListening = onAbort(signal ? [signal] : [], () => worker.progress.notify());
  try {
    const isDrained = drained(signal?.aborted || (await context.callbacks.isCaller()));
    await worker.progress.until(() => isDrained() || !!signal?.aborted);
  } finally {
    stopListening();
  }
  if (!signal?.aborted) return;
  worker.abort();
  await worker.progress.until(drained(false), GRACE_MS);
}
