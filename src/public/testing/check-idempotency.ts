import { ProblemError } from '../../base/errors.js';
import type { Failure } from '../../base/failure.js';
import { randomId } from '../../base/ids.js';
import { createCall } from '../../core/call/create-call.js';
import { errorOf } from '../../core/outcome/report.js';
import { reserveKey } from '../../features/keys/reserve.js';
import { type CallOptions, type ClientSettings, settingsOf } from '../../features/options.js';
import { isBusy } from '../../policy/classify.js';
import type { Client } from '../client/types.js';
import { type Failed, type IdempotencyReport, isAccepted, type Reply, weigh } from './evidence.js';
import { canonical, checkPayloads, type Payloads } from './payloads.js';

const RIVALS = 5;

/** These come from a proxy or middleware before the handler, so they say nothing about keys. */
const INCONCLUSIVE_STATUSES = [401, 408, 425, 429, 502, 503, 504];

/**
 * Tells whether a test server honours keys, sent the way `api` sends them. It POSTs real writes.
 * @throws TypeError that names a bad argument, and the `RequestError` of a request that prevents a
 * result: an invalid payload, a rate limit or a network failure.
 */
export async function checkIdempotency(
  api: Pick<Client, 'intents'>,
  path: string | URL,
  payloads: Payloads,
): Promise<IdempotencyReport> {
  const settings = settingsOf(api);
  const { json, otherJson } = checkPayloads(payloads, settings);
  const newKey = () => makeKey(settings, path);
  // `settingsOf` has shown that it is a client, whichever paths it was typed with.
  const send = (key: string, options: CallOptions) => probe(api as Client, path, key, options);

  const key = await newKey();
  const first = await send(key, { json });
  if (!isAccepted(first)) throw first.error;
  const control = await send(await newKey(), { json });
  const repeat = await send(key, { json });
  const mismatch = await send(key, { json: otherJson });

  const rivalKey = await newKey();
  const race = Array.from({ length: RIVALS }, () => send(rivalKey, { json: otherJson, retry: false }));
  // No write may be left in flight when one of them throws.
  await Promise.allSettled(race);
  const rivals = await Promise.all(race);
  // If the other payload is never accepted, its rejection was not about the key.
  if (!isAccepted(mismatch) && !rivals.some(isAccepted)) throw (rivals[0] as Failed).error;
  return weigh({ first, control, repeat, mismatch, rivals });
}

async function makeKey(settings: ClientSettings, path: string | URL): Promise<string> {
  if (!settings.idempotency.reserve) return randomId();
  const call = createCall(settings, 'POST', path);
  const key = await reserveKey(call);
  if (typeof key === 'string') return key;
  throw errorOf(call, key, key.failure as Failure);
}

async function probe(api: Client, path: string | URL, key: string, options: CallOptions): Promise<Reply> {
  try {
    const result = await api.request('POST', path, { ...options, idempotencyKey: key, as: 'text' });
    // An echo of the key would make a server that ignores it look as if it told writes apart.
    const body = canonical(result.data).replaceAll(key, '');
    return { kind: 'accepted', body, location: result.headers.get('location'), replayed: result.replayed };
  } catch (error) {
    if (!(error instanceof ProblemError) || error.status < 400) throw error;
    if (INCONCLUSIVE_STATUSES.includes(error.status)) throw error;
    if (error.status >= 500) return { kind: 'broken', error };
    const busy = settingsOf(api).idempotency.inProgress?.(error) ?? isBusy(error.status);
    return { kind: busy ? 'busy' : 'rejected', error };
  }
}
