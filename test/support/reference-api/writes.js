import { createHash } from 'node:crypto';
import { readIdempotencyKey } from './input.js';
import { respond } from './problems.js';

/** The SHA-256 of text or bytes, in hex. */
export function sha256(data) {
  return createHash('sha256').update(data).digest('hex');
}

/** The answer to a write that created `resource`. */
export function created(resource) {
  return { status: 201, body: JSON.stringify(resource) };
}

/**
 * Makes the function through which routes write: it runs `apply(tx)` under the guard and responds.
 * Routes validate first, so a validation failure never uses up a key.
 */
export function createWriter(guard, defaultRetentionMs) {
  return async (c, { payload, apply, key = readIdempotencyKey(c), retentionMs = defaultRetentionMs }) => {
    const { path } = c.req;
    // The parsed payload is hashed, since member order and multipart boundaries may differ between sends.
    const requestHash = sha256(JSON.stringify([path, payload]));
    const event = { path, tenant: c.get('tenant'), key, reference: payload.reference };
    return respond(c, await guard({ event, requestHash, retentionMs, apply }));
  };
}
