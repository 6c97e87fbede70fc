import * as is from '../base/checks.js';
import { check, checkAll, type Rules, refuse } from '../base/checks.js';
import { isObject, type JsonObject, membersOf } from '../base/json.js';
import type { CallOptions, ClientOptions, IdempotencyOptions, RetryOptions } from '../features/options.js';
import { type HeaderChanges, mergeHeaders } from '../http/request/headers.js';
import { parseUrl } from '../http/request/url.js';
import type { Budget } from '../policy/budget.js';

export type RetrySettings = RetryOptions & Required<Omit<RetryOptions, 'when'>>;

type Defaulted = 'timeout' | 'deadline' | 'maxResponseBytes' | 'parseJson' | 'stringifyJson';

/** Options that have been checked and laid over those of the client. */
export interface Settings
  extends Omit<CallOptions, Defaulted | 'headers' | 'retry' | 'idempotency' | 'signal'>,
    Required<Pick<CallOptions, Defaulted>> {
  headers: HeaderChanges;
  retry: RetrySettings;
  /** Whether the server is declared to honour keys. `idempotency` says how, and outlasts a `false`. */
  honoursKeys: boolean;
  idempotency: IdempotencyOptions;
  signals: readonly AbortSignal[];
  /** Every key that is not ours, for `fetch`. */
  init: JsonObject;
  /** Shared by a client and all that extend it. */
  budget: Budget;
}

const RETRY_RULES: Rules = {
  limit: is.count,
  baseDelay: is.amount,
  maxDelay: is.amount,
  budget: is.flag,
  when: is.callback,
};

const IDEMPOTENCY_RULES: Rules = {
  header: is.token,
  format: is.oneOf('quoted', 'bare'),
  field: is.text,
  retention: is.positive,
  inProgress: is.callback,
  reserve: is.text,
};

const CALL_RULES: Rules = {
  params: is.object,
  query: is.object,
  json: is.anything,
  body: is.anything,
  as: is.oneOf('json', 'text', 'bytes', 'blob', 'stream'),
  schema: is.schema,
  intent: is.text,
  idempotencyKey: is.text,
  safe: is.flag,
};

const RULES: Rules = {
  ...CALL_RULES,
  // A relative one passes here, so that a module shared by a page and its server loads in both.
  baseUrl: ['an http or https URL', (value) => is.url[1](value) && !!parseUrl(`${value}`, 'http://page')],
  headers: is.anything,
  auth: is.callback,
  idempotency: ['a boolean or an object', (value) => typeof value === 'boolean' || isObject(value)],
  store: ['a store', (value) => isObject(value) && isObject(value.intents)],
  scope: is.text,
  timeout: is.positive,
  deadline: is.positive,
  retry: ['false or an object', (value) => value === false || isObject(value)],
  maxResponseBytes: is.amount,
  parseJson: is.callback,
  stringifyJson: is.callback,
  fetch: is.callback,
  transport: is.callback,
  toProblem: is.callback,
  redirect: is.oneOf('follow'),
  signal: ['an AbortSignal', (value) => value === null || !!membersOf(value).addEventListener],
  onAttempt: is.callback,
  onRetry: is.callback,
  onSettled: is.callback,
};

/** Other clients' options. Passed on to `fetch`, they would drop a body or a filter in silence. */
const FOREIGN =
  /^(baseURL|prefixUrl|searchParams|data|form|method|retries|hooks|throwHttpErrors|responseType|on\w+Progress)$/;

export function defaultSettings(): Settings {
  return {
    headers: {},
    retry: { limit: 3, baseDelay: 250, maxDelay: 10_000, budget: true },
    honoursKeys: false,
    idempotency: {},
    timeout: 30_000,
    deadline: 120_000,
    maxResponseBytes: 128 * 2 ** 20,
    parseJson: JSON.parse,
    stringifyJson: JSON.stringify,
    signals: [],
    init: {},
    budget: new Map(),
  };
}

/** @throws TypeError that names the first bad option. */
export function applyOptions(base: Settings, options: CallOptions = {}): Settings {
  check('options', options, is.object);
  // Not a spread: V8 is slow to add members to the result of one.
  const settings = Object.assign({} as JsonObject, base);
  for (const name in options) {
    const value = (options as JsonObject)[name];
    if (value === undefined) continue;
    const rule = RULES[name];
    if (rule) {
      check(name, value, rule);
      settings[name] = value;
    } else if (FOREIGN.test(name)) {
      refuse(`${name} is not an option. Did you mean baseUrl, query, json, body, as, retry or an observer?`);
    } else {
      settings.init = { ...settings.init, [name]: value };
    }
  }

  // These four add to what the client has, where the rest replace it.
  const { headers, retry, idempotency, signal } = options;
  if (headers !== undefined) settings.headers = mergeHeaders(base.headers, headers, 'headers');
  if (retry !== undefined) {
    settings.retry = { ...base.retry, ...checkAll('retry.', retry || { limit: 0 }, RETRY_RULES) };
  }
  if (idempotency !== undefined) {
    const given = checkAll('idempotency.', isObject(idempotency) ? idempotency : {}, IDEMPOTENCY_RULES);
    settings.honoursKeys = idempotency !== false;
    settings.idempotency = { ...base.idempotency, ...given };
  }
  if (signal) settings.signals = [...base.signals, signal];
  return settings;
}

/** Like `applyOptions`, and refuses what makes sense for one call only. */
export function applyClientOptions(base: Settings, options?: ClientOptions): Settings {
  const settings = applyOptions(base, options);
  for (const name in CALL_RULES) {
    if (name in settings) refuse(`${name} belongs on a call: on a client, every call would share it.`);
  }
  if (settings.headers[keyHeaderOf(settings)] !== undefined) {
    refuse(`headers must not set ${keyHeaderOf(settings)} on a client: all writes would share one key.`);
  }
  return settings;
}

export function keyHeaderOf(settings: Settings): string {
  return settings.idempotency.header?.toLowerCase() ?? 'idempotency-key';
}

export function expectsJson({ as = 'json' }: Settings): boolean {
  return as === 'json';
}
