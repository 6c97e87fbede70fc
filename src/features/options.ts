import { refuse } from '../base/checks.js';
import { membersOf } from '../base/json.js';
import type { CoreCallOptions } from '../core/options/call-options.js';
import type { CoreOptions } from '../core/options/client-options.js';
import type { FetchOptions } from '../core/options/fetch-options.js';
import type { AuthOptions } from './auth/options.js';
import type { KeyCallOptions, KeyOptions, KeySettings } from './keys/options.js';
import type { RateLimitOptions } from './rate-limits/origin.js';
import type { ReconcileOptions } from './reconcile/options.js';
import type { StoreOptions } from './store-option.js';
import type { StreamsOptions, StreamsSettings } from './streams/part/options.js';

// The options of the core and of every feature together. Each is defined beside the code that reads it.

/** Options for a client or a single call. Durations are milliseconds, and `Infinity` lifts a limit. */
export interface ClientOptions
  extends CoreOptions,
    FetchOptions,
    AuthOptions,
    KeyOptions,
    ReconcileOptions,
    StoreOptions,
    RateLimitOptions,
    StreamsOptions {}

export interface CallOptions extends ClientOptions, CoreCallOptions, KeyCallOptions {}

export type ClientSettings = KeySettings & AuthOptions & StoreOptions & StreamsSettings;

/** The key under which a client shows its settings to the features that are handed one. */
export const SETTINGS = Symbol('surefetch.settings');

/** @throws TypeError if `api` is not a client. */
export function settingsOf(api: object): ClientSettings {
  return (
    (membersOf(api) as { [SETTINGS]?: ClientSettings })[SETTINGS] ??
    refuse('api must be a client from createClient.')
  );
}
