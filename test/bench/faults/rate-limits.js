import { fixedWindow, silentBucket, tokenBucket } from '../../support/limiters.js';
import { runJob } from '../processes.js';
import { format, table } from '../report.js';
import { CLIENTS } from './clients.js';
import { answer, ok, serve } from './stage.js';

const CALLS = 500;
const PER_SECOND = 50;

/** The first 50 pass at once. Of the rest, each is refused once at least, and waits for the limit. */
const LEAST_MS = ((CALLS - PER_SECOND) / PER_SECOND) * 1000;

const LIMITERS = {
  'A token bucket with `Retry-After`': tokenBucket,
  'A fixed window with `X-RateLimit` headers': fixedWindow,
  'A bucket that names no wait': silentBucket,
};

/** Makes all the calls at once, with the client's default options. */
export async function crowd({ name, limiter }) {
  const limit = LIMITERS[limiter](PER_SECOND);
  const { url, seen } = await serve((response) => {
    const refusal = limit(Date.now());
    (refusal ? answer(429, refusal) : ok)(response);
  });
  const call = await CLIENTS[name].create({ url });
  const startedAt = performance.now();
  const endings = await Promise.allSettled(Array.from({ length: CALLS }, () => call('GET', 'a')));
  const succeeded = endings.filter(({ status }) => status === 'fulfilled').length;
  return { succeeded, requests: seen.length, ms: performance.now() - startedAt };
}

/** Plays each limiter against each client, one at a time, since the time is part of the result. */
export async function playRateLimits() {
  const names = Object.keys(CLIENTS);
  const rows = [];
  let passed = true;
  for (const limiter of Object.keys(LIMITERS)) {
    for (const name of names) {
      const { succeeded, requests, ms } = await runJob(new URL(import.meta.url), 'crowd', { name, limiter });
      rows.push([
        name === names[0] ? limiter : '',
        name,
        `${succeeded}`,
        format(requests),
        succeeded === CALLS
          ? `${format(ms / 1000)} s, ${format(ms / LEAST_MS)} × the least`
          : `${format(ms / 1000)} s`,
      ]);
      if (name === 'surefetch') passed &&= succeeded === CALLS && requests <= 1250;
    }
  }
  return {
    passed,
    report: table([['Limiter', 'Client', `Succeeded, of ${CALLS}`, 'Requests', 'Time'], ...rows]),
  };
}
