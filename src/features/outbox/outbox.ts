import * as is from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import { ownerOf } from '../intents/owner.js';
import type { AnyClient } from '../streams/client.js';
import { createAdmin } from './admin.js';
import { Adder } from './entry/add.js';
import { setUp } from './setup.js';
import type { Outbox, OutboxOptions } from './types.js';
import { Worker } from './worker/worker.js';

const SIGNAL: is.Rule = [
  'an AbortSignal',
  (value) => value === undefined || !!membersOf(value).addEventListener,
];

/**
 * Creates an outbox, for writes that must survive going offline or a crash. It sends nothing until `start` or `flush`.
 * @throws TypeError that names a bad option, or one that the client lacks.
 */
export function createOutbox<Meta = unknown, Ref = string>(
  api: AnyClient,
  options: OutboxOptions<Meta, Ref> = {},
): Outbox<Meta> {
  // `meta` and refs come back as they were added, so only the caller knows their types.
  const setup = setUp(api, options as OutboxOptions<unknown, unknown>);
  const { settings, scopes, owners, entries, changes, report } = setup;
  const worker = new Worker(setup);
  const parts = { setup, worker, adder: new Adder(setup) };
  const ownScope = (): string =>
    settings.scope
      ? ownerOf(settings)
      : is.refuse('The client has no scope. Name one with outbox.scope(name).');

  // `flush` and `stop` are often passed to a timer or an event, so they ignore unknown arguments.
  const outbox: Outbox = {
    ...createAdmin(parts, ownScope, owners),
    scope(name) {
      is.check('name', name, is.text);
      if (!scopes && name !== settings.scope)
        is.refuse("This outbox sends only the entries of its client's scope. For others, set scopes: 'all'.");
      return createAdmin(parts, () => ownerOf({ ...settings, scope: name }));
    },
    async flush(given) {
      const { now = false } = membersOf(given);
      is.check('now', now, is.flag);
      const delivered = await worker.flush({ now: now === true });
      const { pending, parked } = await entries.count(owners());
      return { delivered, pending, parked };
    },
    start() {
      // A base URL that does not resolve is the caller's mistake, and so is thrown here.
      owners();
      worker.start();
    },
    async stop(given) {
      const { signal, signOut = true } = membersOf(given);
      is.check('signal', signal, SIGNAL);
      is.check('signOut', signOut, is.flag);
      await worker.stop(signal as AbortSignal | undefined, signOut === true);
    },
    subscribe(listener) {
      is.check('listener', listener, is.callback);
      return changes.subscribe(owners(), (changed) => void (async () => listener(changed))().catch(report));
    },
  };
  return outbox as Outbox<Meta>;
}
