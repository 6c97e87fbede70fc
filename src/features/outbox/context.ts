import * as is from '../../base/checks.js';
import { checkAll, refuse } from '../../base/checks.js';
import { quietly } from '../../base/quietly.js';
import type { Owners, Store } from '../../stores/store.js';
import { ownerOf, ownerPrefixOf } from '../intents/owner.js';
import { keyPlaceOf } from '../keys/attach.js';
import type { ClientSettings } from '../options.js';
import { Callbacks } from './callbacks.js';
import { announcing } from './changes.js';
import { withDeadline } from './deadline.js';
import type { OutboxOptions } from './types.js';

/** What all parts of one outbox share. */
export interface Context extends OutboxOptions<unknown, unknown>, Store {
  readonly settings: ClientSettings;
  /** How the client sends keys, as entries record it. */
  readonly keyPlace: string;
  readonly concurrency: number;
  readonly lease: number;
  readonly maxAttempts: number;
  readonly callbacks: Callbacks;
  /** Whose entries it sends. A function, since a relative base URL resolves only in a page. */
  owners(): Owners;
  /** Tells `onError`, and never throws. */
  report(error: unknown): void;
}

const isAbove0 = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) > 0;

const RULES: Record<keyof OutboxOptions, is.Rule> = {
  scopes: is.oneOf('all'),
  concurrency: ['an integer above 0', isAbove0],
  lease: ['a finite number above 0', (value) => Number.isFinite(value) && (value as number) > 0],
  maxAttempts: ['an integer above 0', (value) => isAbove0(value) || value === Infinity],
  canSend: is.callback,
  resolve: is.callback,
  onDelivered: is.callback,
  onParked: is.callback,
  onError: is.callback,
};

/** @throws TypeError that names a bad option, or one that the client lacks. */
export function contextOf(settings: ClientSettings, options: OutboxOptions<unknown, unknown>): Context {
  is.check('options', options, is.object);
  const given = checkAll('', options, RULES);
  const { store, scope, idempotency } = settings;
  if (!store) refuse('An outbox needs a client with the store option.');
  if (!scope && !given.scopes)
    refuse(
      "An outbox needs a client with the scope option, so that no entry goes out with another account's credentials. For one worker for every scope, set scopes: 'all'.",
    );
  if (given.scopes && !store.entries.dueOwners)
    refuse("scopes: 'all' needs a store that has entries.dueOwners.");
  if (!idempotency.declared || idempotency.retention === undefined)
    refuse('An outbox needs a client with idempotency.retention: how long the server remembers a key.');
  if (idempotency.reserve)
    refuse('An outbox cannot use idempotency.reserve: it must have its key while offline.');

  const { intents, entries } = withDeadline(store, settings.deadline);
  let owners: Owners | undefined;
  return {
    concurrency: 8,
    maxAttempts: Infinity,
    ...given,
    lease: Math.ceil(given.lease ?? 60_000),
    settings,
    intents,
    entries: announcing(entries, store),
    keyPlace: JSON.stringify(keyPlaceOf(settings)),
    callbacks: new Callbacks(),
    owners: () => (owners ??= given.scopes ? { prefix: ownerPrefixOf(settings) } : ownerOf(settings)),
    report: (error) => void quietly(() => given.onError?.(error)),
  };
}
