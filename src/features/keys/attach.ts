import type { Call } from '../../core/call.js';
import { JSON_TYPE } from '../../http/request/body.js';
import { type Outgoing, withHeader } from '../../http/request/request.js';
import { buildUrl } from '../../http/request/url.js';
import { type KeySettings, keyHeaderOf, retentionOf } from './options.js';

/** The call with its key, put where this API takes it. */
export function withKey<Full extends KeySettings>(
  call: Call<Full>,
  key: string,
  firstUsedAt?: number,
): Call<Full> {
  return withAttachedKey({ ...call, request: attachKey(call, key) }, key, firstUsedAt);
}

/** For a call whose request carries `key` already. */
export function withAttachedKey<Full extends KeySettings>(
  call: Call<Full>,
  key: string,
  firstUsedAt?: number,
): Call<Full> {
  const { settings } = call;
  const { inProgress } = settings.idempotency;
  return {
    ...expectingKey(call),
    key: { value: key, firstUsedAt, retentionMs: retentionOf(settings), inProgress },
  };
}

/** Sets the key's header aside, so that no plugin may write to it. */
export function expectingKey<Full extends KeySettings>(call: Call<Full>): Call<Full> {
  const { reserve, field } = call.settings.idempotency;
  return reserve || field
    ? call
    : { ...call, request: { ...call.request, keyHeader: keyHeaderOf(call.settings) } };
}

function attachKey({ settings, request, url }: Call<KeySettings>, key: string): Outgoing {
  const { reserve, field, format } = settings.idempotency;
  if (reserve) return { ...request, url: buildUrl(url.origin + url.search, key) };
  if (field) {
    // Spliced into the text, so that the rest of the body stays as it was serialised.
    const rest = `${request.body.payload ?? '{}'}`.replace(/^\s*\{\s*/, '');
    const payload = JSON.stringify({ [field]: key }).slice(0, -1) + (rest[0] === '}' ? '' : ',') + rest;
    return { ...request, body: { payload, type: JSON_TYPE } };
  }
  // For printable ASCII, a JSON string is also a structured field's string (RFC 9651 §3.3.3).
  return withHeader(request, keyHeaderOf(settings), format === 'bare' ? key : JSON.stringify(key));
}

/** How the key is sent. Under another header or spelling, the server would take it for another key. */
export function keyPlaceOf(settings: KeySettings): Record<string, string> {
  const { field, reserve, format } = settings.idempotency;
  return reserve ? { reserve } : field ? { field } : { [format]: keyHeaderOf(settings) };
}
