import fc from 'fast-check';
import { RequestError } from 'surefetch';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  fakeFetch,
  htmlPage,
  partBody,
  quickClient,
  runOut,
  socketError,
  stall,
  useFakeClock,
} from '../calls/fakes.js';
import { reply } from '../support/mock-api.js';

useFakeClock();

/** What may answer in place of the handler. */
const BEFORE = {
  refused: socketError('ECONNREFUSED'),
  dropped: socketError('ECONNRESET'),
  swallowed: stall,
  portal: htmlPage(),
  401: reply(401),
  412: reply(412),
  429: reply(429, {}, { 'retry-after': '1' }),
  503: reply(503),
  'retry me': reply(400, {}, { 'x-should-retry': 'true' }),
  307: reply(307, undefined, { location: 'orders' }),
};

/** What may become of the handler's answer, given its status. */
const AFTER = {
  pass: undefined,
  lost: () => socketError('ECONNRESET'),
  stalled: () => stall,
  502: () => reply(502),
  cut: (status) => partBody(status, 'breaks'),
  garbled: (status) => () => new Response(Uint8Array.of(1), { status }),
  302: () => reply(302, undefined, { location: 'result' }),
  303: (status) => reply(status < 300 ? 303 : status, undefined, { location: 'result' }),
};

/** A server that honours keys behind a network that plays `faults`, and the truth of what it did. */
function createWorld(faults, declines) {
  const world = { applied: 0, writes: [], acknowledged: false };
  const records = new Map();

  function finish(key) {
    if (!declines) world.applied++;
    if (key) records.set(key, 'done');
  }

  function handle(key, fault) {
    const record = records.get(key);
    if (record === 'running') return { status: 409 };
    const status = declines ? 402 : 201;
    if (record) return { status, headers: { 'idempotent-replayed': 'true' } };
    if (fault !== 'slow') finish(key);
    else {
      if (key) records.set(key, 'running');
      setTimeout(finish, 2500, key);
    }
    return { status };
  }

  world.fetch = fakeFetch((request) => {
    const fault = faults.shift() ?? 'pass';
    if (request.method === 'GET') {
      world.acknowledged = true;
      return (BEFORE[fault] ?? reply(200, {}))(request);
    }
    const key = request.headers.get('idempotency-key');
    world.writes.push({ fault, key, text: request.text, needless: world.acknowledged });
    if (BEFORE[fault]) return BEFORE[fault](request);
    const { status, headers } = handle(key, fault);
    return fault === 'slow' ? stall() : (AFTER[fault]?.(status) ?? reply(status, {}, headers))(request);
  }).fetch;
  return world;
}

/** A 401 and a 303 come up more often, since what follows them has rules of its own. */
const FAULTS = [...Object.keys(BEFORE), ...Object.keys(AFTER), 'slow', '401', '401', '401', '303', '303'];

const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const scenario = fc.record({
  method: fc.constantFrom('POST', 'POST', 'PATCH', 'PUT', 'DELETE'),
  faults: fc.array(fc.noBias(fc.constantFrom(...FAULTS)), { minLength: 1 }),
  declines: fc.boolean(),
  abortAtMs: optional(fc.nat(3000)),
  options: fc.record({
    idempotency: fc.boolean(),
    idempotencyKey: fc.constantFrom(undefined, undefined, undefined, 'own'),
    auth: optional(fc.constant(() => 'Bearer a')),
    deadline: optional(fc.integer({ min: 1, max: 5000 })),
    retry: fc.oneof(
      { weight: 1, arbitrary: fc.constant(false) },
      { weight: 5, arbitrary: fc.record({ limit: fc.nat(6), when: optional(fc.constant(() => true)) }) },
    ),
  }),
});

async function play({ method, faults, declines, abortAtMs, options }) {
  const world = createWorld([...faults], declines);
  const controller = new AbortController();
  if (abortAtMs !== undefined) setTimeout(() => controller.abort(), abortAtMs);
  const api = quickClient({ fetch: world.fetch, timeout: 1000, retry: { baseDelay: 200, maxDelay: 400 } });
  const call = api.request(method, 'orders', { ...options, json: { n: 1 }, signal: controller.signal });
  const { result } = await runOut(call);
  return { ...world, outcome: result instanceof Error ? result.outcome : 'succeeded', result };
}

test('whatever fails, no write is repeated unsafely and no outcome is false', async () => {
  const random = vi.spyOn(Math, 'random').mockReturnValue(0.5);
  onTestFinished(() => random.mockRestore());
  const covered = new Set();
  const property = fc.asyncProperty(scenario, async (given) => {
    const { applied, writes, outcome, result } = await play(given);
    const keyed = !!writes[0].key;
    const kind = keyed ? 'keyed' : /PUT|DELETE/.test(given.method) ? 'idempotent' : 'bare';
    covered.add(`${kind} ${outcome}`);

    expect(new Set(writes.map(({ key, text }) => key + text)).size).toBe(1);
    expect(writes.filter(({ needless }) => needless)).toEqual([]);
    if (kind !== 'idempotent') expect(applied).toBeLessThanOrEqual(1);
    if (kind === 'bare') {
      // A 307 tells the client to send it elsewhere, which is no retry.
      const resentAfter = writes
        .slice(0, -1)
        .map(({ fault }) => fault)
        .filter((fault) => fault !== '307');
      expect([[], ['401']]).toContainEqual(resentAfter);
    }
    if (outcome !== 'succeeded') expect(result).toBeInstanceOf(RequestError);
    if (outcome !== 'unknown') expect(applied > 0).toBe(outcome !== 'not-applied');
  });
  await fc.assert(property, { seed: 1, numRuns: 600 });
  // Each of the three kinds of write has met each of the four endings.
  expect(covered.size).toBe(12);
});
