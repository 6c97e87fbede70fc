import * as is from '../../base/checks.js';
import type { JsonObject } from '../../base/json.js';
import { type AnyOptionTable, defaultsOf, type Resolved } from '../../base/option-table.js';
import type { Origin } from '../../features/rate-limits/origin.js';
import type { Route } from '../../features/rate-limits/route.js';
import { encodeQuery, mergeQueries, namesIn, withoutNames } from '../../http/request/query.js';
import type { Transport } from '../../http/transport.js';
import type { Budget } from '../../policy/budget.js';
import type { Authenticate } from '../attempt/authenticator.js';
import type { Guard } from '../call/guard.js';
import type { Repeat } from '../call/repeat.js';
import { CORE_CALL_OPTIONS, type CoreCallOptions } from './call-options.js';
import { CORE_OPTIONS, type CoreDefaults, type CoreOptions } from './client-options.js';
import { checkFetchOption } from './fetch-options.js';

/** What an entry point puts around the core. */
export interface Parts {
  /** The features' options: those for a client or a call, and those for a call alone. */
  readonly options: AnyOptionTable;
  readonly callOptions: AnyOptionTable;
  /** For a call with no `transport` option. */
  readonly transport: Transport;
  readonly authenticate: Authenticate;
  readonly repeat: Repeat;
}

/** Options that have been checked and laid over those of the client. Features add their own. */
export interface ResolvedOptions extends Resolved<CoreOptions, CoreDefaults>, CoreCallOptions {
  /** The client's `query`, encoded. `query` itself is only ever a call's. */
  readonly defaultQuery: string;
  /** Every key that is not ours, for `fetch`. */
  readonly init: JsonObject;
  /** The time limits that the caller has set. The others are defaults, which give way to a slow upload. */
  readonly stated: { readonly timeout?: true; readonly deadline?: true };
  /** It is no option: a feature sets it on a client that it has made for its own calls. */
  guard?: Guard;
  /** The same for a client and all that extend it. */
  readonly shared: Parts & {
    readonly budget: Budget;
    readonly origins: Map<string, Origin>;
    readonly routes: Map<string, Route>;
  };
}

const TIME_LIMITS = ['timeout', 'deadline'];

/** The settings of a client with no options. `Full` must be what the tables of `parts` describe. */
export function defaultSettings<Full extends ResolvedOptions>(parts: Parts): Full {
  const options = { ...CORE_OPTIONS, ...parts.options };
  const callOptions = { ...CORE_CALL_OPTIONS, ...parts.callOptions };
  const shared = { ...parts, options, callOptions, budget: new Map(), origins: new Map(), routes: new Map() };
  return Object.assign(defaultsOf<unknown, Full>(options), {
    defaultQuery: '',
    init: {},
    stated: {},
    shared,
  });
}

/** @throws TypeError that names the first bad option. */
export function applyOptions<Full extends ResolvedOptions>(base: Full, options: object = {}): Full {
  is.check('options', options, is.object);
  const { options: common, callOptions } = base.shared;
  // Not a spread: V8 is slow to add members to the result of one.
  const settings = Object.assign({} as JsonObject, base);
  const held: JsonObject = settings;
  for (const name in options) {
    const value = (options as JsonObject)[name];
    if (value === undefined) continue;
    const option = callOptions[name] ?? common[name];
    if (option?.rule) {
      is.check(name, value, option.rule);
      // The rule has shown that the value is what `merge` takes.
      held[name] = option.merge ? option.merge(held[name], value as never) : value;
      if (TIME_LIMITS.includes(name)) held.stated = { ...settings.stated, [name]: true };
    } else {
      checkFetchOption(name, Object.keys({ ...common, ...callOptions }));
      held.init = { ...settings.init, [name]: value };
    }
  }

  // Each of these two sends the request, so one replaces the other.
  const { fetch, transport } = options as CoreOptions;
  if (fetch && transport) is.refuse('Set only one of fetch and transport: each sends the request.');
  if (fetch || transport) Object.assign(held, { fetch, transport });
  return settings;
}

/** Like `applyOptions`, and refuses what makes sense for one call only. */
export function applyClientOptions<Full extends ResolvedOptions>(base: Full, options?: object): Full {
  const settings = applyOptions(base, options);
  for (const name in base.shared.callOptions) {
    if (name in settings) is.refuse(`${name} belongs on a call: on a client, every call would share it.`);
  }
  const { query, defaultQuery, arrayFormat } = settings;
  if (!query) return settings;
  const merged = mergeQueries(withoutNames(defaultQuery, namesIn(query)), encodeQuery(query, arrayFormat));
  return { ...settings, query: undefined, defaultQuery: merged };
}
