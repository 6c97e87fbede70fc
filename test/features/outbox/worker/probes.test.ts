import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { HOUR } from '../../../stores/samples.js';
import { advance, range, useFakeClock } from '../setup.js';
import { MINUTE, setUp, status } from './backlog.js';

useFakeClock();

const ABORTED = { signal: AbortSignal.abort() };

test('good entries between two runs that always fail are delivered within minutes', async () => {
  const { outbox, delivered } = await setUp({ count: 150 }, (index) =>
    status(index < 30 || index >= 130 ? 500 : 204),
  );
  outbox.start();
  await advance(10 * MINUTE);
  expect(delivered).toHaveLength(100);
});

test.each([
  ['keys', {}],
  ['maxAttempts', { options: { maxAttempts: 5 } }],
  [
    'reconcile',
    {
      client: {
        idempotency: false,
        reconcile: { within: 0, check: () => Promise.reject(new Error('Down.')) },
      },
    },
  ],
])('with %s, an entry that is added after a 75-minute outage goes within a minute', async (_name, given) => {
  let isDown = true;
  const { outbox, add, sent } = await setUp({ count: 40, ...given }, () => status(isDown ? 503 : 204));
  outbox.start();
  for (const index of range(15)) await advance(5 * MINUTE).then(() => add(40 + index));
  await advance(1000);
  isDown = false;
  await add(99);
  await advance(MINUTE);
  expect(sent).toContain(99);
});

test.each([0, 9000])(
  'probes that take %i ms try the newest and the oldest untried entry in turn',
  async (ms) => {
    const firstSentAt = new Map<number, number>();
    const { outbox } = await setUp({ count: 100, client: { retry: { limit: 0 } } }, async (index) => {
      if (!firstSentAt.has(index)) firstSentAt.set(index, Date.now());
      await new Promise((resolve) => setTimeout(resolve, ms));
      return status(503);
    });
    outbox.start();
    await advance(20 * MINUTE);
    await outbox.stop(ABORTED);

    const probes = [...firstSentAt].slice(24);
    expect(probes.slice(0, 6).map(([index]) => index)).toEqual([99, 24, 98, 25, 97, 26]);
    const gaps = probes.slice(1).map(([, at], n) => at - probes[n][1]);
    // A probe waits for the one that is in flight.
    expect(Math.max(...gaps)).toBeLessThanOrEqual(MINUTE + ms);
    expect(Math.min(...gaps.slice(8))).toBeGreaterThan(MINUTE - 2000);
  },
);

test('a store that knows no oldestFirst, as one written for 0.3.0, still gets past failing entries', async () => {
  const { store, outbox, delivered } = await setUp({ count: 150 }, (index) =>
    status(index < 30 || index >= 130 ? 500 : 204),
  );
  const { claim } = store.entries;
  store.entries.claim = (owner, request) => claim(owner, { ...request, oldestFirst: undefined });
  outbox.start();
  await advance(20 * MINUTE);
  expect(delivered).toHaveLength(100);
});

test('probes of untried entries go on after the clock is set back', async () => {
  const { outbox, add, delivered } = await setUp({ count: 60 }, (index) => status(index < 99 ? 500 : 204));
  outbox.start();
  await advance(5 * MINUTE);
  vi.setSystemTime(Date.now() - 5 * HOUR);
  await advance(MINUTE);
  await add(99);
  await advance(3 * MINUTE);
  expect(delivered).toHaveLength(1);
});

const scenarios = fc.record({
  /** Runs of good and bad entries. Each run is added at the start, or some way into the outage. */
  runs: fc.array(
    fc.record({
      isBad: fc.boolean(),
      length: fc.integer({ min: 1, max: 30 }),
      addedAt: fc.constantFrom(0, 0, 0, 0.1, 0.5, 1),
    }),
    { minLength: 2, maxLength: 6 },
  ),
  outageMs: fc.oneof(fc.nat(2 * MINUTE), fc.nat(30 * MINUTE), fc.nat(3 * HOUR)),
  concurrency: fc.constantFrom(1, 8, 100),
  /** For the jitter of the backoff. */
  random: fc.double({ min: 0, max: 0.999, noNaN: true }),
});

async function play({ runs, outageMs, concurrency, random }) {
  vi.spyOn(Math, 'random').mockReturnValue(random);
  const isBad: boolean[] = [];
  const endsAt = Date.now() + outageMs;
  const { outbox, add, delivered } = await setUp({ count: 0, options: { concurrency } }, (index) =>
    status(Date.now() < endsAt ? 503 : isBad[index] ? 500 : 204),
  );
  outbox.start();
  for (const run of runs.toSorted((a, b) => a.addedAt - b.addedAt)) {
    await advance(Math.max(0, endsAt - (1 - run.addedAt) * outageMs - Date.now()));
    for (const _entry of range(run.length)) await add(isBad.push(run.isBad) - 1);
  }
  await advance(endsAt - Date.now());

  const bad = isBad.filter(Boolean).length;
  const good = isBad.length - bad;
  for (let minutes = 0; minutes < 1 + bad && delivered.length < good; minutes++) await advance(MINUTE);
  await outbox.stop(ABORTED);
  expect(delivered).toHaveLength(good);
}

test('after any outage, every good entry goes within a minute, plus a minute for each entry that always fails', async () => {
  const property = fc.asyncProperty(scenarios, play).afterEach(() => void vi.restoreAllMocks());
  await fc.assert(property, { seed: 27, numRuns: 25 });
}, 60_000);
