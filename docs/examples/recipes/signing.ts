import { createHmac } from 'node:crypto';
import type { Auth } from 'surefetch';

export function hmac(secret: string): Auth {
  return async ({ method, url, headers, body = '' }) => {
    if (Symbol.asyncIterator in Object(body)) throw new Error('A stream cannot be signed.');
    const time = `${Date.now()}`;
    const signature = createHmac('sha256', secret)
      .update([time, method, url, headers.get('idempotency-key'), ''].join('\n'))
      .update(new Uint8Array(await new Response(body as BodyInit).arrayBuffer()));
    return { 'x-time': time, 'x-signature': signature.digest('hex') };
  };
}
