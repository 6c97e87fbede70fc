import * as is from '../../base/checks.js';
import { refuse } from '../../base/checks.js';
import { quietly } from '../../base/quietly.js';
import type { Owners, Store } from '../../stores/store.js';
import { ownerOf, ownerPrefixOf } from '../intents/owner.js';
import { keyPlaceOf } from '../keys/attach.js';
import { type ClientSettings, settingsOf } from '../options.js';
import type { AnyClient } from '../streams/client.js';
import { Changes } from './changes.js';
import { withDeadline } from './store.js';
import type { OutboxOptions } from './types.js';

/** What all parts of one outbox share: its options, its client, and its store under the client's deadline. */
export interface Setup extends OutboxOptions<unknown, unknown>, Store {
  readonly api: AnyClient;
  readonly settings: ClientSettings;
  /** How the client sends keys, as entries record it. */
  readonly keyPlace: string;
  readonly keepsBlobs: boolean;
  readonly concurrency: number;
  readonly lease: number;
  readonly maxAttempts: number;
  readonly changes: Changes;
  /** Whose entries it sends. It is a function, since a relative base URL resolves only in a page. */
  owners(): Owners;
  /** Tells `onError`, and never throws. */
  report(error: unknown): void;
}

const RULES: is.Rules<OutboxOptions> = {
  scopes: is.oneOf('all'),
  concurrency: ['an integer above 0', (value) => Number.isSafeInteger(value) && is.positive[1](value)],
  lease: ['a finite number above 0', (value) => Number.isFinite(value) && is.positive[1](value)],
  maxAttempts: is.countAbove0,
  upload: is.callback,
  canSend: is.callback,
  resolve: is.callback,
  onDelivered: is.callback,
  onParked: is.callback,
  onError: is.callback,
};

/** @throws TypeError that names a bad option, or one that the client lacks. */
export function setUp(api: AnyClient, options: OutboxOptions<unknown, unknown>): Setup {
  const settings = settingsOf(api);
  is.check('options', options, is.object);
  const given = is.checkAll('', options, RULES);
  const { store, scope, idempotency } = settings;
  if (!store) refuse('An outbox needs a client with the store option.');
  if (!scope && !given.scopes)
    refuse(
      "An outbox needs a client with the scope option, so that no entry is sent with another account's credentials. For one worker for every scope, set scopes: 'all'.",
    );
  if (given.scopes && !store.entries.dueOwners)
    refuse("scopes: 'all' needs a store that has entries.dueOwners.");
  if (idempotency.declared && idempotency.retention === undefined)
    refuse('An outbox with keys needs idempotency.retention: how long the server remembers a key.');
  if (idempotency.declared && idempotency.reserve)
    refuse('An outbox cannot use idempotency.reserve: it must have its key while offline.');

  let owners: Owners | undefined;
  return {
    concurrency: 8,
    maxAttempts: Infinity,
    ...given,
    ...withDeadline(store, settings.deadline),
    lease: Math.ceil(given.lease ?? 60_000),
    api,
    settings,
    keyPlace: JSON.stringify(keyPlaceOf(settings)),
    keepsBlobs: !!store.entries.keepsBlobs,
    changes: Changes.of(store),
    owners: () => (owners ??= given.scopes ? { prefix: ownerPrefixOf(settings) } : ownerOf(settings)),
    report: (error) => void quietly(() => given.onError?.(error)),
  };
}
