import fc from 'fast-check';
import { vi } from 'vitest';
import { htmlPage, partBody, socketError, stall } from '../support/fakes.js';
import { reply } from '../support/mock-api.js';
import { createSender, type Way } from './senders.js';
import {
  after,
  copied,
  crashes,
  createServer,
  declined,
  handled,
  late,
  lost,
  opaque,
  RETENTION,
  reset,
  type Step,
  seeOther,
  slow,
  wait,
} from './server.js';

/** Makes something else of the application's answer. */
const altered =
  (alter: (status: number) => Step, step = handled): Step =>
  async (request, server) =>
    alter((await step(request, server)).status)(request, server);

const softDecline = declined(200, { ok: false });

/** What answers in place of the application. These also answer for a 303's target. */
const IN_FRONT = {
  refused: socketError('ECONNREFUSED'),
  dropped: reset,
  swallowed: stall,
  portal: htmlPage(),
  304: reply(304),
  401: reply(401),
  403: reply(403),
  404: reply(404),
  409: reply(409),
  412: reply(412),
  503: reply(503),
  'stale token': reply(403, { type: 'csrf' }),
  'gateway says ok: false': reply(200, { ok: false }),
};

/** Refusals that ask for another try. */
const RETRYABLE = {
  408: reply(408),
  429: reply(429, {}, { 'retry-after': '1' }),
  'rate limit as 403': reply(403, {}, { 'retry-after': '1' }),
  'retry me': reply(400, {}, { 'x-should-retry': 'true' }),
};

/** No write takes effect later than this after its attempt has ended. */
export const LATEST_LANDING_MS = 1500;

/** What only a write can meet. */
const OF_WRITES = {
  handled,
  lost: lost(),
  stalled: after(handled, stall),
  502: after(handled, reply(502)),
  slow: slow(2500, stall),
  late: late(LATEST_LANDING_MS, reply(504)),
  cut: altered((status) => partBody(status, 'breaks')),
  garbled: altered((status) => () => new Response(Uint8Array.of(1), { status })),
  302: after(handled, reply(302, undefined, { location: 'result' })),
  307: reply(307, undefined, { location: 'orders' }),
  '303 to the result': async (request, server) => {
    const answer = await handled(request, server);
    return answer.status === 201 ? seeOther('result')(request, server) : answer;
  },
  '303 to a login': seeOther('/login'),
  declined: declined(),
  'declined and lost': lost(declined()),
  'declined as ok: false': softDecline,
  'declined as ok: false and cut': altered((status) => partBody(status, 'breaks'), softDecline),
  copied: copied(),
  'copied while running': copied(slow(2500, () => undefined)),
  'copied and declined': copied(declined()),
};

/** A 500 that is stored under the key, which only a check gets past. */
const STORED_FAILURES = { crashed: crashes, 'crashed and undone': declined(500) };

export const FAULTS = { ...IN_FRONT, ...RETRYABLE, ...OF_WRITES, ...STORED_FAILURES };

/** Runs of faults that have rules of their own, and that chance alone would seldom draw. */
const RUNS = [
  ['401', '401'],
  ['lost', '403'],
  ['lost', '401', '401'],
  ['declined and lost', 'handled'],
  ['303 to the result', '503'],
  ['303 to a login', '401'],
  ...['401', '403', '404', '409', '429', 'rate limit as 403'].map((answer) => ['copied', answer]),
  ['copied', '401', '401'],
  ['copied', 'stale token', 'stale token'],
  ['copied', '401', '403'],
];

function faultsFor({ browser, isRefusal }) {
  const canHappen = (name) =>
    !(name in STORED_FAILURES) &&
    (browser || !/^copied/.test(name)) &&
    (isRefusal || !/ok: false/.test(name));
  const runs = [...Object.keys(FAULTS).map((name) => [name]), ...RUNS, ...RUNS];
  const run = oneOf(...runs.filter((names) => names.every(canHappen)));
  return fc.array(run, { minLength: 1, maxLength: 4 }).map((drawn) => drawn.flat());
}

export function stepFor(name: string): Step {
  return (request, server) => {
    Object.assign(request, { fault: name, retryable: name in RETRYABLE });
    if (request.method !== 'GET') return FAULTS[name](request, server);
    const isLogin = request.url.pathname === '/login';
    return (IN_FRONT[name] ?? RETRYABLE[name] ?? (isLogin ? htmlPage() : handled))(request, server);
  };
}

/** A page learns neither why a request failed nor what a redirect said. */
function asInBrowser(fetch) {
  return async (request) => {
    const response = await fetch(request).catch(() => Promise.reject(new TypeError('Failed to fetch')));
    return response.headers.has('location') ? opaque() : response;
  };
}

function fail(): never {
  throw new Error('A bug in a plugin.');
}

/** What a plugin does with one call or attempt. */
const CONDUCTS = {
  passes: (next) => next(),
  'waits before': (next) => wait(1200).then(next),
  'waits after': (next) => next().finally(() => wait(1200)),
  'throws before': fail,
  'throws after': (next) => next().finally(fail),
  'throws meanwhile': (next) => Promise.race([next(), wait(300).then(fail)]),
  'throws at once after next': (next) => void next() || fail(),
  'gives up and goes on later': (next) =>
    void wait(300)
      .then(next)
      .catch(() => {}) || fail(),
  'tries again': (next) => next().catch(next),
};

function pluginOf({ hook, conducts }, isHealed: () => boolean) {
  const left = [...conducts];
  return { [hook]: (_, next) => CONDUCTS[(!isHealed() && left.shift()) || 'passes'](next) };
}

export const oneOf = (...values) => fc.noBias(fc.constantFrom(...values));
export const sometimes = (arbitrary) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });

const plugin = fc.record({
  hook: oneOf('call', 'attempt'),
  conducts: fc.array(oneOf('passes', ...Object.keys(CONDUCTS)), { minLength: 1, maxLength: 4 }),
});

/** Long enough for any backoff, and on either side of the moment at which the server forgets. */
const GAPS_MS = [60_000, 60_000, 60_000, 0.5 * RETENTION, 0.85 * RETENTION, RETENTION, RETENTION];

export function scenarios(way: Way | 'both') {
  return fc.record({ browser: oneOf(false, true), isRefusal: oneOf(false, true) }).chain((world) => {
    const round = fc.record({
      laterMs: oneOf(...GAPS_MS),
      faults: faultsFor(world),
      // An outage keeps the write open for the next round.
      afterwards: oneOf('handled', 'dropped'),
      queued: way === 'both' ? oneOf(false, true) : fc.constant(undefined),
      abortAtMs: sometimes(fc.nat(3000)),
    });
    return fc.record({
      way: fc.constant(way),
      browser: fc.constant(world.browser),
      isRefusal: fc.constant(world.isRefusal),
      method: oneOf('POST', 'POST', 'POST', 'PATCH', 'PUT', 'DELETE'),
      keyed: way === 'call' ? oneOf(true, false) : fc.constant(true),
      ownKey: way === 'call' ? sometimes(fc.constant('own')) : fc.constant(undefined),
      rounds: fc.array(round, { minLength: 1, maxLength: way === 'call' ? 1 : 4 }),
      plugins: sometimes(fc.array(plugin, { minLength: 1, maxLength: 3 })),
      deadline: sometimes(fc.integer({ min: 1, max: 5000 })),
      limit: oneOf(0, 0, 1, 3, 6),
      retriesAnything: sometimes(fc.constant(true)),
    });
  });
}

/** No round lasts longer. A request's `at` is the start of its round. */
export const ROUND_MS = 30_000;

/** Plays the rounds. An intent or an entry then gets one more, in which nothing fails. */
export async function play(scenario) {
  const { way, browser, method, keyed, ownKey, plugins = [], deadline, limit } = scenario;
  vi.unstubAllGlobals();
  if (browser) vi.stubGlobal('isSecureContext', true);
  const server = createServer();
  const rounds = [];
  const isHealed = () => rounds.length === scenario.rounds.length;
  const { send } = createSender(way, {
    fetch: browser ? asInBrowser(server.fetch) : server.fetch,
    ...(!keyed && { idempotency: false }),
    plugins: plugins.map((each) => pluginOf(each, isHealed)),
    isRefusal: scenario.isRefusal ? (data) => data.ok === false : undefined,
    refreshWhen: ({ type }) => type === 'csrf',
    timeout: 1000,
    deadline: deadline ?? 20_000,
    retry: { limit, baseDelay: 200, maxDelay: 400, when: () => scenario.retriesAnything },
  });

  const healed =
    way === 'call' ? [] : [{ laterMs: 60_000, faults: [], afterwards: 'handled', queued: way === 'both' }];
  let timersLeft = 0;
  for (const { laterMs, faults, afterwards, queued, abortAtMs } of [...scenario.rounds, ...healed]) {
    vi.advanceTimersByTime(laterMs);
    const [start, at] = [server.received.length, performance.now()];
    const controller = new AbortController();
    if (abortAtMs !== undefined) setTimeout(() => controller.abort(), abortAtMs);
    server.play(...[...faults, ...Array(20).fill(afterwards)].map(stepFor));
    const ending = await send({
      method,
      json: { n: 1 },
      name: 'order',
      signal: controller.signal,
      ownKey,
      queued,
    });

    // The scenario's own timers are over by then, and so is anything that was sent behind the caller's back.
    await vi.advanceTimersByTimeAsync(10_000);
    timersLeft += vi.getTimerCount();
    for (const request of server.received.slice(start)) Object.assign(request, { round: rounds.length, at });
    rounds.push({ ...ending, queued: way === 'entry' || queued });
  }
  const { received } = server;
  return { rounds, received, writes: received.filter((request) => request.method !== 'GET'), timersLeft };
}
