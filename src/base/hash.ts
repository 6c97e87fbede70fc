/**
 * A 53-bit hash, to recognise a server's texts without keeping them. It is not secure, and need not be: a server
 * that forges a match only harms its own response.
 */
export function hash(...texts: string[]): number {
  let low = 0;
  let high = 0;
  for (const text of texts) {
    // Each text begins with its length, so that it matters where one ends and the next begins.
    for (let at = -1; at < text.length; at++) {
      const unit = at < 0 ? text.length + 1 : text.charCodeAt(at);
      low = Math.imul(low ^ unit, 0x01000193);
      high = Math.imul(high ^ unit, 0x5bd1e995);
      high ^= high >>> 15;
    }
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}
