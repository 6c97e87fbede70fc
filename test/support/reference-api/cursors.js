import { createHmac, timingSafeEqual } from 'node:crypto';
import { Problem } from './problems.js';

/** Signs positions into opaque cursors that are good for one `scope` (tenant and filter) and `ttlMs`. */
export function createCursors(secret, ttlMs) {
  const sign = (text) => createHmac('sha256', secret).update(text).digest('base64url');
  const seal = (payload) => `${payload}.${sign(payload)}`;
  // The tenant is also the credential, and URLs get logged, so a cursor holds only a digest of its scope.
  const digest = (scope) => sign(JSON.stringify(scope));

  return {
    encode(scope, position) {
      const claims = { scope: digest(scope), position, expiresAt: Date.now() + ttlMs };
      return seal(Buffer.from(JSON.stringify(claims)).toString('base64url'));
    },
    decode(scope, cursor) {
      const [payload] = cursor.split('.');
      const given = Buffer.from(cursor);
      const expected = Buffer.from(seal(payload));
      if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
        throw new Problem('malformed-cursor');
      }
      const claims = JSON.parse(Buffer.from(payload, 'base64url').toString());
      if (claims.scope !== digest(scope)) throw new Problem('foreign-cursor');
      if (claims.expiresAt <= Date.now()) throw new Problem('expired-cursor');
      return claims.position;
    },
  };
}
