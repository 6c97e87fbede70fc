// Servers' rate limiters. Each takes the time in epoch milliseconds, and gives the headers of a 429, or
// `undefined` to let the request in.

/** Starts full, and holds `burst` tokens at most. */
function bucket(perSecond, burst, refusal) {
  let tokens = burst;
  let filledAt;
  return (now) => {
    tokens = Math.min(burst, tokens + ((now - (filledAt ?? now)) * perSecond) / 1000);
    filledAt = now;
    if (tokens < 1) return refusal;
    tokens--;
  };
}

export const tokenBucket = (perSecond) => bucket(perSecond, perSecond, { 'retry-after': '1' });

/** As nginx's `limit_req` with `nodelay`. */
export const silentBucket = (perSecond, burst = perSecond) => bucket(perSecond, burst, {});

export function fixedWindow(perSecond, { silent = false } = {}) {
  let window;
  let count;
  return (now) => {
    if (Math.floor(now / 1000) !== window) [window, count] = [Math.floor(now / 1000), 0];
    if (count++ < perSecond) return undefined;
    const told = {
      'x-ratelimit-limit': `${perSecond}`,
      'x-ratelimit-remaining': '0',
      'x-ratelimit-reset': `${window + 1}`,
    };
    return silent ? {} : { ...told, date: new Date(now).toUTCString() };
  };
}
