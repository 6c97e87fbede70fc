/**
 * 53 bits of two multiplicative hashes, by which to know some texts again without keeping them. They guard against
 * chance alone: a server that could forge a match could as well leave its own event out.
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
