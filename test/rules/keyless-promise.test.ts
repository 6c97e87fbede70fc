import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { useFakeClock } from '../support/fakes.js';
import { play, scenarios } from './keyless-scenarios.js';
import { WAYS } from './senders.js';

// The promise where no replay settles a write: the server has no keys, has forgotten one, or replays a 500.
// It has no exceptions here. PROMISE_RUNS and PROMISE_SEED make a longer search, as in promise.test.ts.

const numRuns = Number(process.env.PROMISE_RUNS ?? 100);
const seed = Number(process.env.PROMISE_SEED ?? 1);

useFakeClock();
afterEach(() => void vi.restoreAllMocks());

function checkLives({ way }, { lives, writes }) {
  expect(writes.filter(({ applied }) => applied).length, 'applied twice').toBeLessThanOrEqual(1);
  for (const [index, { got, sent, wasKilled }] of lives.entries()) {
    // An entry learns what direct calls under its intent have done only once a worker gets to it.
    if (way === 'both' && wasKilled && got === 'not-applied') continue;
    // A request that lands after its process has ended still counts.
    const applied = writes.slice(0, sent).some((request) => request.applied);
    expect(got, `life ${index + 1}`).not.toBe('vanished');
    if (got === 'not-applied') expect(applied, `life ${index + 1} denied the write`).toBe(false);
    if (got === 'success' || got === 'applied') expect(applied, `life ${index + 1} lost it`).toBe(true);
  }
}

/** Nothing fails in the last life, so the write gets through unless there is a reason that it must not. */
function checkEnd({ reconcile }, { lives, writes }) {
  const { got, kept, error } = lives.at(-1);
  const applied = writes.some((request) => request.applied);
  const canSettle = reconcile === 'with within' || (reconcile === 'with no within' && applied);
  const wasDeclined = got === 'not-applied' && !!error?.replayed;
  // An entry that is added again under an intent that is done, and whose key has expired, is refused.
  // So may the replay be that would give it the write's data. It is then parked, with the true outcome.
  const wasDone = got === 'applied' && (error?.name === 'IntentError' || kept === 'rejected');
  if (canSettle && !wasDeclined && !wasDone) expect(got, 'stuck').toBe('success');
  expect(kept, 'neither delivered nor parked').not.toBe('pending');
}

test.each([...WAYS, 'both'])(
  'where no replay settles it, no write is applied twice or lost, and no outcome is untrue: %s',
  async (way) => {
    vi.spyOn(Math, 'random').mockReturnValue(0.5);
    const met = new Set();
    const property = fc.asyncProperty(scenarios(way), async (scenario) => {
      const played = await play(scenario);
      checkLives(scenario, played);
      if (way !== 'call') checkEnd(scenario, played);
      for (const { got, wasKilled } of played.lives) met.add(wasKilled ? 'killed' : got);
      for (const event of played.events) met.add(event);
    });
    await fc.assert(property, { seed, numRuns });

    const expected = ['success', 'not-applied', 'unknown', 'found', 'missed a write', 'resent after a check'];
    expect([...met]).toEqual(expect.arrayContaining(way === 'call' ? expected : [...expected, 'killed']));
  },
  numRuns * 300,
);

test.each(['handled', '302', 'lost'])(
  'wherever a worker dies over a rejected entry, that entry and a later call (%s) are one write',
  async (fault) => {
    const life = { laterMs: 0, checks: [], checksAfterwards: 'answers' };
    const write = { way: 'both', method: 'POST', keyed: true, named: true, reconcile: 'with within' };
    for (let killedAtStep = 10; killedAtStep <= 30; killedAtStep++) {
      const lives = [
        { ...life, queued: true, faults: ['403'], killedAtStep },
        { ...life, queued: false, faults: [fault] },
      ];
      const scenario = { ...write, lagMs: 0, limit: 0, lives };
      checkLives(scenario, await play(scenario));
    }
  },
  30_000,
);
