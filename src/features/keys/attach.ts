import type { Call, Key } from '../../core/call/call.js';
import { JSON_TYPE } from '../../http/request/body.js';
import { withHeader } from '../../http/request/headers.js';
import type { Outgoing } from '../../http/request/request.js';
import { buildUrl } from '../../http/request/url.js';
import { type KeySettings, keyHeaderOf, retentionOf } from './options.js';

/** Returns the call with its key, in the place where this API expects it. */
export function withKey<Full extends KeySettings>(
  call: Call<Full>,
  key: string,
  firstUsedAt?: number,
): Call<Full> {
  return { ...call, request: attachKey(call, key), key: keyOf(call.settings, key, firstUsedAt) };
}

/** For a call whose request carries `key` already. */
export function withAttachedKey<Full extends KeySettings>(call: Call<Full>, key: string): Call<Full> {
  return { ...expectingKey(call), key: keyOf(call.settings, key) };
}

function keyOf(settings: KeySettings, value: string, firstUsedAt?: number): Key {
  const { inProgress } = settings.idempotency;
  return { value, firstUsedAt, retentionMs: retentionOf(settings), inProgress };
}

/** Reserves the key's header, so that no plugin can change it. */
export function expectingKey<Full extends KeySettings>(call: Call<Full>): Call<Full> {
  const { reserve, field } = call.settings.idempotency;
  return reserve || field
    ? call
    : { ...call, request: { ...call.request, keyHeader: keyHeaderOf(call.settings) } };
}

function attachKey({ settings, request, url }: Call<KeySettings>, key: string): Outgoing {
  const { reserve, field, format } = settings.idempotency;
  if (reserve) return { ...request, url: buildUrl(key, { baseUrl: url.origin + url.search }) };
  if (field) {
    // Spliced into the text, so that the rest of the body stays as it was serialised.
    const rest = `${request.body.payload ?? '{}'}`.replace(/^\s*\{\s*/, '');
    const payload = JSON.stringify({ [field]: key }).slice(0, -1) + (rest[0] === '}' ? '' : ',') + rest;
    return { ...request, body: { payload, type: JSON_TYPE } };
  }
  const keyHeader = keyHeaderOf(settings);
  // For printable ASCII, a JSON string is also a structured field's string (RFC 9651 §3.3.3).
  const headers = withHeader(request.headers, keyHeader, format === 'bare' ? key : JSON.stringify(key));
  return { ...request, headers, keyHeader };
}

/** How the key is sent. Under another header or spelling, the server would take it for another key. */
export function keyPlaceOf(settings: KeySettings): Record<string, string> {
  const { field, reserve, format } = settings.idempotency;
  return reserve ? { reserve } : field ? { field } : { [format]: keyHeaderOf(settings) };
}
