import { check, type Rule, refuse } from '../../base/checks.js';
import { RequestError } from '../../base/errors.js';
import { blame } from '../../base/failure.js';
import { digest, randomId } from '../../base/ids.js';
import { isObject, membersOf } from '../../base/json.js';
import { within } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import type { Call } from '../../core/call.js';
import { keyHeaderOf, type Settings } from '../../core/settings.js';
import { isStream, JSON_TYPE } from '../../http/request/body.js';
import { joinForm } from '../../http/request/multipart.js';
import { withHeader } from '../../http/request/request.js';
import { buildUrl, parseUrl } from '../../http/request/url.js';
import type { Store } from '../../stores/store.js';

/** Where a call's key comes from. A caller's key is `attached` if they put it in the request by hand. */
export type KeyPlan =
  | { source: 'none' | 'client' | 'server' }
  | { source: 'caller'; key: string; attached: boolean }
  | { source: 'intent'; name: string; store: Store };

/** The shortest time for which a well-known API remembers a key. */
const DEFAULT_RETENTION_MS = 30 * 60_000;

const KEY: Rule = [
  'printable ASCII',
  (key) => typeof key === 'string' && /^[ -~]*$/.test(key) && !!key.trim(),
];

/** @throws TypeError if the options contradict each other or the request. */
export function planKey(call: Call): KeyPlan {
  const { settings, method, writes } = call;
  const { intent, idempotencyKey, store, idempotency } = settings;
  const { field, reserve } = idempotency;
  const own = intent ? 'intent' : idempotencyKey && 'idempotencyKey';
  if (!writes) return own ? refuse(`${own} is for writes, and this call only reads.`) : { source: 'none' };

  const { payload = '{}', form } = call.request.body;
  // Only what is sent counts: `toJSON`, a getter or `stringifyJson` may add the member or leave it out.
  const json: unknown = field && !form && typeof payload === 'string' && quietly(() => JSON.parse(payload));
  const byHand = field ? membersOf(json)[field] : settings.headers[keyHeaderOf(settings)];
  const place = field ? `json.${field}` : `headers.${keyHeaderOf(settings)}`;
  if ((intent && idempotencyKey) || (own && byHand !== undefined)) {
    refuse(`Set only one of intent, idempotencyKey and ${place}: each gives the key.`);
  }
  if (byHand !== undefined) {
    check(place, byHand, KEY);
    return { source: 'caller', key: byHand as string, attached: true };
  }

  const keyed = reserve ? method === 'POST' : method === 'POST' || method === 'PATCH';
  if (!own && !(keyed && settings.honoursKeys)) return { source: 'none' };
  if (reserve && !keyed) refuse(`${own} needs a POST when idempotency.reserve is set.`);
  if (reserve) reserveUrlOf(call);
  if (field && !isObject(json)) refuse('idempotency.field needs json that is an object.');

  if (idempotencyKey) {
    check('idempotencyKey', idempotencyKey, KEY);
    if (reserve && !idempotencyKey.startsWith(`${call.url.origin}/`)) {
      refuse('idempotencyKey must be a URI that idempotency.reserve issued.');
    }
    return { source: 'caller', key: idempotencyKey, attached: false };
  }
  if (!intent) return { source: reserve ? 'server' : 'client' };
  if (!store || !settings.honoursKeys) refuse('intent needs the store and idempotency options.');
  if (isStream(payload)) refuse('intent cannot go with a stream body, which cannot be sent twice.');
  return { source: 'intent', name: intent, store };
}

/** @throws TypeError unless it is on the call's own origin, since it gets the call's credentials. */
export function reserveUrlOf({ settings, url }: Call): string {
  const { baseUrl, idempotency } = settings;
  const { reserve = '' } = idempotency;
  const target = baseUrl ? quietly(() => buildUrl(baseUrl, reserve)) : parseUrl(reserve, url.href);
  return target?.origin === url.origin
    ? target.href
    : refuse('idempotency.reserve must be a path of this API.');
}

/** Puts the key where this API takes it. */
export function attachKey(call: Call, key: string): void {
  const { settings, request } = call;
  const { reserve, field, format } = settings.idempotency;
  call.key = key;
  if (reserve) {
    call.request = { ...request, url: buildUrl(call.url.origin + call.url.search, key) };
  } else if (field) {
    // Spliced into the text, so that the rest of the body stays as it was serialised.
    const rest = `${request.body.payload ?? '{}'}`.replace(/^\s*\{\s*/, '');
    const payload = JSON.stringify({ [field]: key }).slice(0, -1) + (rest[0] === '}' ? '' : ',') + rest;
    call.request = { ...request, body: { payload, type: JSON_TYPE } };
  } else {
    // For printable ASCII, a JSON string is also a structured field's string (RFC 9651 §3.3.3).
    call.request = withHeader(request, keyHeaderOf(settings), format === 'bare' ? key : JSON.stringify(key));
  }
}

/** How the key is sent. Under another header or spelling, the server would take it for another key. */
export function keyPlaceOf(settings: Settings): Record<string, string> {
  const { field, reserve, format = 'quoted' } = settings.idempotency;
  return reserve ? { reserve } : field ? { field } : { [format]: keyHeaderOf(settings) };
}

/** When a key must stop being sent. The last tenth allows for clocks and for time on the way. */
export function lastSendAt(firstUsedAt: number, settings: Settings): number {
  return firstUsedAt + 0.9 * (settings.idempotency.retention ?? DEFAULT_RETENTION_MS);
}

export const blameBody = blame(RequestError, 'has a body that could not be read');

/** Encodes a form. Under a key, which a later call may send again, the boundary comes from the content. */
export async function sealForm(call: Call, keyed: boolean): Promise<void> {
  const { form = [] } = call.request.body;
  const boundary = keyed ? await within(call.limits, digest(form.flat()), blameBody) : randomId();
  const payload = joinForm(form, boundary);
  call.request = withHeader(
    { ...call.request, body: { payload, type: payload.type, form } },
    'content-type',
    payload.type,
  );
}
