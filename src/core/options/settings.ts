import * as is from '../../base/checks.js';
import type { JsonObject } from '../../base/json.js';
import { type AnyOptionTable, defaultsOf, type Resolved } from '../../base/option-table.js';
import { defaultsBeside, encodeQuery, mergeQueries, namesIn } from '../../http/request/query.js';
import type { Budget } from '../../policy/budget.js';
import { CORE_CALL_OPTIONS, type CoreCallOptions } from './call-options.js';
import { CORE_OPTIONS, type CoreDefaults, type CoreOptions, USE } from './client-options.js';
import { isFetchOption } from './fetch-options.js';
import { PART_OF_OPTION, type Part, type PartOf, refuseWithout } from './part.js';

/** Options that have been checked and merged with those of the client. Parts add their own. */
export interface ResolvedOptions extends Resolved<CoreOptions, CoreDefaults>, CoreCallOptions {
  /** The client's `query`, encoded. `query` itself is only ever a call's. */
  readonly defaultQuery: string;
  /** The options that are passed to `fetch`. */
  readonly init: JsonObject;
  /** The time limits that the caller has set. The others are defaults, which grow with the size of an upload. */
  readonly stated: { readonly timeout?: true; readonly deadline?: true };
  /** The options that the engine and the parts in `use` accept, and the slots that those parts fill. */
  readonly options: AnyOptionTable;
  readonly callOptions: AnyOptionTable;
  readonly parts: object;
  /** The same object for a client and all clients that extend it. */
  readonly shared: { readonly budget: Budget };
}

/** The settings of a client with no options and no parts. */
export function defaultSettings(): ResolvedOptions {
  const tables = { options: CORE_OPTIONS, callOptions: CORE_CALL_OPTIONS, parts: {} };
  return {
    ...defaultsOf(CORE_OPTIONS),
    ...tables,
    defaultQuery: '',
    init: {},
    stated: {},
    shared: { budget: new Map() },
  };
}

/** @throws TypeError that names the first bad option. */
export function applyOptions<Full extends ResolvedOptions>(
  base: Full,
  options: object = {},
  isCall = true,
): Full {
  is.check('options', options, is.object);
  const { use, fetch, transport } = options as CoreOptions;
  // The parts come first, since they say which options there are.
  if (use !== undefined) is.check('use', use, USE);
  const settings = { ...(use?.reduce(addPart, base) ?? base) };
  const held = settings as JsonObject;

  for (const name in options) {
    const value = (options as JsonObject)[name];
    if (value === undefined || name === 'use') continue;
    const option = settings.callOptions[name] ?? settings.options[name];
    if (option?.rule) {
      if (!isCall && name in settings.callOptions)
        is.refuse(`${name} belongs on a call: on a client, every call would share it.`);
      is.check(name, value, option.rule);
      // The rule has shown that the value is what `merge` takes.
      held[name] = option.merge ? option.merge(held[name], value as never, isCall) : value;
      if (name === 'timeout' || name === 'deadline') held.stated = { ...settings.stated, [name]: true };
    } else if (isFetchOption(name)) held.init = { ...settings.init, [name]: value };
    else refuseOption(name);
  }

  // Each of these two sends the request, so one replaces the other.
  if (fetch && transport) is.refuse('Set only one of fetch and transport: each sends the request.');
  if (fetch || transport) Object.assign(held, { fetch, transport });
  return isCall ? settings : withDefaultQuery(settings);
}

function withDefaultQuery<Full extends ResolvedOptions>(settings: Full): Full {
  const { query, defaultQuery, arrayFormat } = settings;
  if (!query) return settings;
  const merged = mergeQueries(defaultsBeside(defaultQuery, namesIn(query)), encodeQuery(query, arrayFormat));
  return { ...settings, query: undefined, defaultQuery: merged };
}

function addPart<Full extends ResolvedOptions>(settings: Full, part: Part): Full {
  if (settings.use.includes(part)) return settings;
  const { options = {}, callOptions, provides } = part as PartOf<object>;
  return {
    ...settings,
    ...defaultsOf<unknown, object>(options),
    use: [...settings.use, part],
    options: { ...settings.options, ...options },
    callOptions: { ...settings.callOptions, ...callOptions },
    parts: { ...settings.parts, ...provides },
  };
}

function refuseOption(name: string): never {
  const part = PART_OF_OPTION[name];
  if (typeof part === 'string') refuseWithout(part, name);
  return is.refuse(
    `${name} is not an option. See docs/reference/options.md, which has the names to use in place of ky's and axios's.`,
  );
}
