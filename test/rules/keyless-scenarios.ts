import fc from 'fast-check';
import { createClient, memoryStore } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { vi } from 'vitest';
import { stall } from '../support/fakes.js';
import { BASE_URL } from '../support/mock-api.js';
import { FAULTS, LATEST_LANDING_MS, oneOf, sometimes, stepFor } from './scenarios.js';
import { runToEnd, type Way } from './senders.js';
import { createServer, RETENTION, wait } from './server.js';

const LONGEST_LAG_MS = 1500;
const WITHIN = LATEST_LANDING_MS + LONGEST_LAG_MS;

/** What a check does around its search. */
const CHECKS = {
  answers: (search) => search(),
  throws: () => Promise.reject(new Error('The search is down.')),
  hangs: stall,
  'cannot tell': () => ({ outcome: 'unknown' }),
  'is slow to search': (search) => wait(900).then(search),
  'is slow to answer': (search) => Promise.all([search(), wait(900)]).then(([found]) => found),
};

/** The faults after which a check matters are drawn more often. A browser's hidden copy needs a key. */
const OFTEN = ['lost', 'dropped', 'late', 'slow', 'crashed', 'crashed and undone', '429'];
const fault = oneOf(
  ...Object.keys(FAULTS).filter((name) => !/^copied/.test(name)),
  ...OFTEN,
  ...OFTEN,
  ...OFTEN,
);

export function scenarios(way: Way | 'both') {
  const hasIntent = way === 'intent' || way === 'both';
  const life = fc.record({
    laterMs: oneOf(0, 0, 60_000, 0.89 * RETENTION, 1.1 * RETENTION),
    faults: fc.array(fault, { minLength: 1, maxLength: 4 }),
    checks: fc.array(oneOf(...Object.keys(CHECKS)), { maxLength: 8 }),
    checksAfterwards: oneOf('answers', 'answers', 'is slow to answer', 'throws'),
    killedAtStep:
      way === 'call'
        ? fc.constant(undefined)
        : fc.option(fc.noBias(fc.nat(way === 'intent' ? 24 : 60)), { freq: 3, nil: undefined }),
    queued: way === 'both' ? oneOf(false, true) : fc.constant(way === 'entry'),
    onDeliveredThrows: oneOf(false, false, false, true),
    abortAtMs: sometimes(fc.nat(2 * WITHIN)),
  });
  return fc.record({
    way: fc.constant(way),
    method: oneOf('POST', 'PATCH'),
    keyed: hasIntent ? fc.constant(true) : oneOf(false, false, false, true),
    named: way === 'entry' ? oneOf(false, true) : fc.constant(hasIntent),
    reconcile: oneOf('with within', 'with within', 'with within', 'with no within', 'not at all'),
    lagMs: oneOf(0, 700, LONGEST_LAG_MS),
    limit: oneOf(0, 1, 3, 3),
    lives: fc.array(life, { minLength: 1, maxLength: way === 'call' ? 1 : 3 }),
  });
}

/** A process that is killed before or after one of its calls to the outside, and from then on makes none. */
function createProcess(killedAtStep = Infinity) {
  let steps = 0;
  let die: () => void;
  const killed = new Promise((resolve) => (die = () => resolve({ wasKilled: true })));
  const step = () => {
    if (steps++ < killedAtStep) return undefined;
    die();
    return stall();
  };
  const mortal =
    (work) =>
    async (...args) => {
      await step();
      return Promise.resolve()
        .then(() => work(...args))
        .finally(step);
    };
  const methodsOf = (part) =>
    new Proxy(part, {
      get: (_, name) => (typeof part[name] === 'function' ? mortal(part[name].bind(part)) : part[name]),
    });
  return {
    killed,
    mortal,
    connect: ({ intents, entries }) => ({ intents: methodsOf(intents), entries: methodsOf(entries) }),
    end() {
      steps = Infinity;
    },
  };
}

function callDirectly(api, { method, named }, { abortAtMs }) {
  const controller = new AbortController();
  if (abortAtMs !== undefined) setTimeout(() => controller.abort(), abortAtMs);
  const options = { json: { n: 1 }, intent: named ? 'order' : undefined, signal: controller.signal };
  return api.request(method, 'orders', options).then(
    () => ({ got: 'success' }),
    (error) => ({ got: error.outcome, error }),
  );
}

/** The write as an entry, which one worker after another takes over. */
function createQueue(store, { method, named }) {
  const observer = createOutbox(createClient({ baseUrl: BASE_URL, scope: 'acme', store }));
  let wasStored = false;
  let wasDelivered = false;

  /** What the store says of the write, whatever has become of its worker. */
  async function ending() {
    const entry = await observer.get('order');
    wasStored ||= !!entry;
    if (entry) return { got: entry.outcome, kept: entry.reason ?? entry.state };
    return { got: wasDelivered ? 'success' : wasStored ? 'vanished' : 'unsent' };
  }

  async function work(outbox) {
    const { kept } = await ending();
    // Only an intent makes it safe to add a write again once it may have been delivered.
    if (!kept && (named || !wasStored)) {
      await outbox.add(method, 'orders', {
        id: 'order',
        json: { n: 1 },
        intent: named ? 'order' : undefined,
      });
      wasStored = true;
    }
    // `retry` refuses what is not safe, and the entry then stays as it is.
    if (kept && kept !== 'pending') await outbox.retry('order').catch(() => {});
    outbox.start();
    for (let seconds = 0; seconds < 180 && (await ending()).kept === 'pending'; seconds += 2)
      await wait(2000);
  }

  return async (api, process, { onDeliveredThrows }) => {
    let error: Error | undefined;
    let throwsLeft = Number(onDeliveredThrows);
    const outbox = createOutbox(api, {
      onDelivered: process.mortal(() => {
        if (throwsLeft-- > 0) throw new Error('The database is down.');
        wasDelivered = true;
      }),
      onParked: process.mortal((parked) => (error = parked.error)),
      onError() {},
    });
    const working = work(outbox).catch((thrown) => ({ got: thrown.outcome, error: thrown }));
    const interruption = await Promise.race([working, process.killed]);
    process.end();
    outbox.stop().catch(() => {});
    return { ...(await ending()), error, ...interruption };
  };
}

/** It never begins just after a key has expired, when another process might still be sending that. */
const HEALED = { laterMs: 0.05 * RETENTION, faults: [], checks: [], checksAfterwards: 'answers' };

/** Plays each life of the process in turn. An intent or an entry then gets one more, in which nothing fails. */
export async function play(scenario) {
  const { way, keyed, lagMs, limit } = scenario;
  const server = createServer();
  const store = memoryStore();
  const events = new Set<string>();
  const runWorker = createQueue(store, scenario);
  const healed = { ...HEALED, queued: way !== 'intent' };
  const lives = [];
  const writes = () => server.received.filter(({ method }) => method !== 'GET');

  function search() {
    const found = server.search(lagMs);
    if (found.outcome === 'applied') events.add('found');
    else events.add(server.applied.length > 0 ? 'missed a write' : 'missed');
    return found;
  }

  for (const life of way === 'call' ? scenario.lives : [...scenario.lives, healed]) {
    await vi.advanceTimersByTimeAsync(life.laterMs);
    server.play(...[...life.faults, ...Array(20).fill('handled')].map(stepFor));
    const process = createProcess(life.killedAtStep);
    const checks = [...life.checks];
    const check = process.mortal(() => CHECKS[checks.shift() ?? life.checksAfterwards](search));
    const api = createClient({
      baseUrl: BASE_URL,
      scope: 'acme',
      store: process.connect(store),
      fetch: process.mortal(server.fetch),
      auth: () => 'Bearer token',
      idempotency: keyed && { retention: RETENTION },
      reconcile: { 'with within': { within: WITHIN, check }, 'with no within': { check } }[
        scenario.reconcile
      ],
      isRefusal: (data) => data.ok === false,
      timeout: 1000,
      deadline: 30_000,
      retry: { limit: life === healed ? 3 : limit, baseDelay: 200, maxDelay: 2000, notApplied: true },
      onAttempt: () => events.has('missed') && events.add('resent after a check'),
    });
    const ending = await runToEnd(
      life.queued
        ? runWorker(api, process, life)
        : Promise.race([callDirectly(api, scenario, life), process.killed]),
    );
    process.end();
    lives.push({ ...ending, sent: writes().length });
  }
  await vi.advanceTimersByTimeAsync(WITHIN);
  vi.clearAllTimers();
  return { lives, writes: writes(), events };
}
