import { byteLengthOf } from '../../base/bytes.js';
import { isStream } from '../../http/request/body.js';
import type { Outgoing } from '../../http/request/request.js';
import type { Payload } from '../../http/transport.js';
import type { Settings } from './call.js';

/** The slowest link on which a body can still be sent under the default limits. */
const BYTES_PER_SECOND = 10_000;

/** The most that UTF-8 needs for one unit of a string's length. */
const MAX_BYTES_PER_CHARACTER = 3;

/** Adds the time that a slow link needs for the request's body to each limit that the caller has not set. */
export function withUploadTime<Full extends Settings>(settings: Full, request: Outgoing): Full {
  const uploadMs = uploadMsOf(request);
  if (uploadMs === 0) return settings;
  const { stated, timeout, deadline } = settings;
  return {
    ...settings,
    timeout: stated.timeout ? timeout : timeout + uploadMs,
    deadline: stated.deadline ? deadline : deadline + uploadMs,
  };
}

export function uploadMsOf(request: Outgoing): number {
  const { payload } = request.body;
  // Most bodies are short text, which is not worth encoding to learn its size.
  const isShort = typeof payload === 'string' && payload.length * MAX_BYTES_PER_CHARACTER < BYTES_PER_SECOND;
  return isShort ? 0 : Math.floor(bodySizeOf(request) / BYTES_PER_SECOND) * 1000;
}

/** In bytes. A stream counts as 0 unless its length was declared. */
function bodySizeOf({ body: { payload, form }, headers }: Outgoing): number {
  if (form) return form.flat().reduce((sum, part) => sum + sizeOf(part), 0);
  if (isStream(payload)) return Math.max(0, Number(headers['content-length']) || 0);
  return payload === undefined ? 0 : sizeOf(payload);
}

function sizeOf(content: Exclude<Payload, AsyncIterable<Uint8Array>>): number {
  return byteLengthOf(typeof content === 'string' ? new TextEncoder().encode(content) : content);
}
