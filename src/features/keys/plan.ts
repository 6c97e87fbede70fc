import { check, type Rule, refuse } from '../../base/checks.js';
import { isObject, membersOf } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import type { Call } from '../../core/call/call.js';
import { isIdempotent } from '../../policy/methods.js';
import { type KeySettings, keyHeaderOf } from './options.js';

/**
 * Where a call's key comes from: `'server'` is `idempotency.reserve`. A caller's key is `attached` if they put
 * it in the request by hand.
 */
export type KeyPlan =
  { source: 'none' | 'client' | 'server' | 'intent' } | { source: 'caller'; key: string; attached: boolean };

const KEY: Rule = [
  'printable ASCII',
  (key) => typeof key === 'string' && /^[ -~]*$/.test(key) && !!key.trim(),
];

/** @throws TypeError if the options contradict each other or the request. */
export function planKey(call: Call<KeySettings>): KeyPlan {
  const { settings, method, writes } = call;
  const { intent, idempotencyKey, idempotency } = settings;
  const { declared, field, reserve } = idempotency;
  const own = intent ? 'intent' : idempotencyKey && 'idempotencyKey';
  if (!writes) return own ? refuse(`${own} is for writes, and this call only reads.`) : { source: 'none' };
  // The caller says that the server ignores keys, so one in the request does not make a repeat safe.
  if (declared === false && !own) return { source: 'none' };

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

  // A PUT or DELETE is safe to repeat without one. A key still keeps a late copy from undoing a later write.
  // That is worth a header, but not a change to the body.
  const takesKey = reserve
    ? method === 'POST'
    : /^(POST|PATCH)$/.test(method) || (isIdempotent(method) && !field);
  if (!own && !(takesKey && declared)) return { source: 'none' };
  if (reserve && !takesKey) refuse(`${own} needs a POST when idempotency.reserve is set.`);
  if (field && !isObject(json)) refuse('idempotency.field needs json that is an object.');

  if (idempotencyKey) {
    check('idempotencyKey', idempotencyKey, KEY);
    if (reserve && !idempotencyKey.startsWith(`${call.url.origin}/`)) {
      refuse('idempotencyKey must be a URI that idempotency.reserve issued.');
    }
    return { source: 'caller', key: idempotencyKey, attached: false };
  }
  return { source: intent ? 'intent' : reserve ? 'server' : 'client' };
}
