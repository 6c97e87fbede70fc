import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { fixedWindow, silentBucket, tokenBucket } from '../../support/limiters.js';
import { launchLimiter } from '../../support/nginx.js';
import { runJob } from '../processes.js';
import { format, table } from '../report.js';
import { CLIENTS } from './clients.js';
import { answer, ok, serve } from './stage.js';

const CALLS = 500;
const PER_SECOND = 50;

/** Each is a mock or the settings of a real nginx, with surefetch's target: requests, or times the least time. */
const LIMITERS = {
  'A token bucket with `Retry-After`': { mock: tokenBucket, maxRequests: 1250 },
  'A fixed window with `X-RateLimit` headers': { mock: fixedWindow, maxRequests: 1250 },
  'A bucket that names no wait': { mock: silentBucket, maxRequests: 1250 },
  'nginx with a burst and its default 503': { nginx: { burst: PER_SECOND }, maxRatio: 1.4 },
  'nginx with no burst and 429': { nginx: { burst: 0, status: 429 }, maxRatio: 2 },
};

const FLOOD = { calls: 50_000, perSecond: 2500, openFiles: 1024, heapMb: 256 };

/** The burst passes at once, and the rest wait for the limit. */
const leastMs = (calls, perSecond, burst) => ((calls - burst) / perSecond) * 1000;

async function startLimiter({ mock, nginx }) {
  if (nginx) return launchLimiter({ perSecond: PER_SECOND, ...nginx });
  const limit = mock(PER_SECOND);
  const { url, seen } = await serve((response) => {
    const refusal = limit(Date.now());
    (refusal ? answer(429, refusal) : ok)(response);
  });
  return { url, requests: () => seen, stop() {} };
}

/** Makes all the calls at once, with the client's default options. */
export async function crowd({ name, limiter }) {
  const { url, requests, stop } = await startLimiter(LIMITERS[limiter]);
  try {
    const call = await CLIENTS[name].create({ url });
    const startedAt = performance.now();
    const endings = await Promise.allSettled(Array.from({ length: CALLS }, () => call('GET', 'orders/1')));
    const succeeded = endings.filter(({ status }) => status === 'fulfilled').length;
    return { succeeded, ms: performance.now() - startedAt, requests: requests().length };
  } finally {
    await stop();
  }
}

/** Runs flood.js with few files and a small heap. A process that dies has had no success. */
export async function flood(status) {
  const { calls, perSecond, openFiles, heapMb } = FLOOD;
  const { url, requests, stop } = await launchLimiter({ perSecond, burst: perSecond, status });
  const program = fileURLToPath(new URL('flood.js', import.meta.url));
  const command = [process.execPath, `--max-old-space-size=${heapMb}`, program, url, `${calls}`];
  const startedAt = performance.now();
  try {
    const { stdout } = await promisify(execFile)('sh', [
      '-c',
      `ulimit -n ${openFiles} && exec "$@"`,
      'sh',
      ...command,
    ]);
    return { ...JSON.parse(stdout), requests: requests().length };
  } catch (error) {
    console.error(error.message);
    return { succeeded: 0, ms: performance.now() - startedAt, requests: requests().length };
  } finally {
    await stop();
  }
}

function cellsOf({ succeeded, requests, ms }, calls, least) {
  const ratio = succeeded === calls ? `, ${format(ms / least)} × the least` : '';
  return [succeeded.toLocaleString('en'), requests.toLocaleString('en'), `${format(ms / 1000)} s${ratio}`];
}

/** Plays each limiter against each client, one at a time, since the time is part of the result. */
export async function playRateLimits() {
  const names = Object.keys(CLIENTS);
  const rows = [];
  let passed = true;
  for (const [limiter, { nginx, maxRequests = Infinity, maxRatio = Infinity }] of Object.entries(LIMITERS)) {
    const least = leastMs(CALLS, PER_SECOND, nginx ? nginx.burst + 1 : PER_SECOND);
    for (const name of names) {
      const run = await runJob(new URL(import.meta.url), 'crowd', { name, limiter });
      rows.push([name === names[0] ? limiter : '', name, ...cellsOf(run, CALLS, least)]);
      if (name === 'surefetch')
        passed &&= run.succeeded === CALLS && run.requests <= maxRequests && run.ms <= maxRatio * least;
    }
  }

  const { calls, perSecond, openFiles, heapMb } = FLOOD;
  const floods = [];
  for (const status of [429, 503]) {
    const run = await flood(status);
    const title = `nginx at ${format(perSecond)} a second, with ${status}`;
    floods.push([title, ...cellsOf(run, calls, leastMs(calls, perSecond, perSecond))]);
    passed &&= run.succeeded === calls;
  }

  const report = [
    table([['Limiter', 'Client', `Succeeded, of ${CALLS}`, 'Requests', 'Time'], ...rows]),
    `surefetch alone, with ${format(calls)} calls at once under \`ulimit -n ${openFiles}\` and a ${heapMb} MB heap:`,
    table([['Limiter', 'Succeeded', 'Requests', 'Time'], ...floods]),
  ];
  return { passed, report: report.join('\n\n') };
}
