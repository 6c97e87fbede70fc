import fc from 'fast-check';
import { RequestError } from 'surefetch';
import { afterEach, expect, test, vi } from 'vitest';
import { useFakeClock } from '../support/fakes.js';
import { play, ROUND_MS, scenarios } from './scenarios.js';
import { WAYS } from './senders.js';
import { RETENTION } from './server.js';

// Whatever fails, no write is applied twice or lost, and no outcome is untrue.
// For a longer search: PROMISE_RUNS=20000 PROMISE_SEED=2 npx vitest run test/rules/promise.test.ts

const numRuns = Number(process.env.PROMISE_RUNS ?? 200);
const seed = Number(process.env.PROMISE_SEED ?? 1);

useFakeClock();
afterEach(() => {
  vi.unstubAllGlobals();
  vi.restoreAllMocks();
});

const isIdempotent = ({ method }) => method === 'PUT' || method === 'DELETE';
const isRefusal = ({ status, fault }) => (status >= 400 && status < 500) || /ok: false/.test(fault);

// The promise has these four exceptions, and no others.

/**
 * 1. A browser's hidden copy of an applied write was refused, and nothing shows that it was a copy. The
 * outcome then reads `not-applied`. Under a key, that excuses only a final refusal: of the copy itself, or
 * of the request renewed after the copy's stale credentials. With no key, it excuses any refusal but those
 * that the first request explains.
 */
function hidesAppliedWrite(writes) {
  return writes.some((copy, index) => {
    if (!copy.isCopy || !isRefusal(copy) || !writes.slice(0, index).some(({ applied }) => applied))
      return false;
    const { key, status, method } = copy;
    if (!key) return status !== 409 && status !== 412 && !(status === 404 && method === 'DELETE');
    const isStale = ({ fault }) => fault === '401' || fault === 'stale token';
    const isFinal = (answer) =>
      isRefusal(answer) && !isStale(answer) && !answer.retryable && answer.status !== 409;
    const renewed = writes.slice(index + 1).find((later) => !isStale(later));
    return isFinal(copy) || (isStale(copy) && renewed?.round === copy.round && isFinal(renewed));
  });
}

/**
 * 2. A second application is excused if the browser copied a write that has no key. It is also excused once
 * the server has forgotten the key, if the write is a PUT or DELETE, or if the first exception told the caller
 * that nothing was applied and they made the write again.
 */
function mayApplyTwice(writes, rounds) {
  const [first] = writes;
  if (!first.key) return isIdempotent(first) || writes.some(({ isCopy }) => isCopy);
  const isLongAfter = (earlier, later) => later.at - earlier.at >= RETENTION - ROUND_MS;
  const applied = writes.filter((request) => request.applied);
  const hasOldKey = (request) => writes.some((old) => old.key === request.key && isLongAfter(old, request));
  const wasTold = rounds.some(({ got, kept }) => got === 'not-applied' && kept !== 'pending');
  return applied.slice(1).every((request, index) => {
    const isFirstForgotten = isLongAfter(applied[index], request);
    if (isIdempotent(first)) return isFirstForgotten || hasOldKey(request);
    return isFirstForgotten && hidesAppliedWrite(writes) && wasTold;
  });
}

/**
 * 3. After an attempt that may have arrived, a DELETE takes a 404 for its own work. An entry that shares its
 * intent counts as such an attempt, since another process may be sending it.
 */
function takesGoneForDone(writes, { way }) {
  return writes
    .slice(way === 'both' ? 0 : 1)
    .some(({ method, status }) => method === 'DELETE' && status === 404);
}

// 4. A login page that answers a 303 with a 2xx in JSON cannot be told from a result. None is generated.

function checkRequests(scenario, { writes, received }) {
  expect(new Set(writes.map(({ text }) => text)).size).toBeLessThanOrEqual(1);
  // Once a call has been sent on to a 303's target, it does not write again.
  for (const [index, { method, round }] of received.entries()) {
    if (method === 'GET')
      expect(received.slice(index).filter((next) => next.round === round && next.method !== 'GET')).toEqual(
        [],
      );
  }
  if (writes.length === 0) return;
  if (scenario.way === 'call') expect(new Set(writes.map(({ key }) => key)).size).toBe(1);
  if (writes[0].key || isIdempotent(scenario)) return;

  // With no key, only a 307 or one refusal of the credentials may lead to another request.
  const resentAfter = writes
    .slice(0, -1)
    .map(({ fault }) => fault)
    .filter((fault) => !/^(307|copied)/.test(fault));
  expect([[], ['401'], ['stale token']]).toContainEqual(resentAfter);
}

function checkRounds(scenario, { rounds, writes }) {
  for (const [round, { got, kept, error, queued }] of rounds.entries()) {
    // A request that lands after its round has ended still counts for that round.
    const sent = writes.filter((request) => request.round <= round);
    const applied = sent.filter((request) => request.applied).length;
    const where = `round ${round + 1} ended ${got}, with ${kept} kept`;

    expect(['success', 'applied', 'not-applied', 'unknown'], where).toContain(got);
    if (!queued && got !== 'success') expect(error).toBeInstanceOf(RequestError);
    if (applied > 1)
      expect(mayApplyTwice(sent, rounds.slice(0, round)), `applied twice: ${where}`).toBe(true);
    if (applied > 0 && got === 'not-applied') expect(hidesAppliedWrite(sent), `denied: ${where}`).toBe(true);

    const isTakenAsDone = got === 'success' || got === 'applied' || kept === 'done';
    if (applied === 0 && isTakenAsDone) expect(takesGoneForDone(sent, scenario), `lost: ${where}`).toBe(true);
    if (scenario.way !== 'call' && got === 'unknown') expect(kept, where).not.toBe('nothing');
  }
}

/** The last round has no faults, so the write gets through unless there is a reason that it must not. */
function checkEnd({ rounds }) {
  const { got, error, kept } = rounds.at(-1);
  if (got === 'success' || got === 'applied') return;
  const wasDeclined = !!error?.replayed;
  const hasExpired =
    got === 'unknown' &&
    (kept === 'expired' || /expired|could apply it twice/.test(error?.reason ?? error?.message));
  expect(wasDeclined || hasExpired, `stuck: ${got}, with ${kept} kept`).toBe(true);
}

test.each([...WAYS, 'both'])(
  'whatever fails, no write is applied twice or lost, and no outcome is untrue: %s',
  async (way) => {
    vi.spyOn(Math, 'random').mockReturnValue(0.5);
    const endings = new Set();
    const property = fc.asyncProperty(scenarios(way), async (scenario) => {
      const played = await play(scenario);
      checkRequests(scenario, played);
      checkRounds(scenario, played);
      if (way !== 'call') checkEnd(played);
      expect(played.timersLeft).toBe(0);
      for (const { got } of played.rounds) endings.add(`${got} ${scenario.browser}`);
    });
    await fc.assert(property, { seed, numRuns });

    // Each ending was met, in a browser and outside one. An entry that was applied is delivered.
    expect(endings.size).toBeGreaterThanOrEqual(way === 'entry' ? 6 : 8);
  },
  numRuns * 100,
);
