import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { nextStep } from '../../src/policy/next-step.js';

// The specification of what happens to a write. Each row is what is known, and the step that follows.

/** A POST with no key and no `reconcile` that has had one attempt. Its backoff is 100 ms, and doubles. */
const BASE = {
  outcome: 'unknown',
  idempotent: false,
  keyTimeLeftMs: undefined,
  canCheck: false,
  sinceDoubtMs: 0,
  backoff: { baseDelay: 100, maxDelay: 10_000 },
  attempts: 1,
  attemptsLeft: 3,
  timeLeftMs: Infinity,
};

const UNSENT = { outcome: 'not-applied' };
const APPLIED = { outcome: 'applied' };
const KEY = { keyTimeLeftMs: 60_000 };
const EXPIRED_KEY = { keyTimeLeftMs: 0 };
const PUT = { idempotent: true };
const COVERED = { canCheck: true, withinMs: 5000 };
const CHECKED = { ...COVERED, checks: 1 };
const MISSING = { ...COVERED, ...UNSENT, lastCheck: 'missing' };
const LANE_PUT = { ...PUT, isInLane: true, withinMs: 5000 };
const after = (lastSend: string) => ({ lastSend });
const FAILED = after('transient');

const SEND = { action: 'send' };
const CHECK = { action: 'check' };
const FINISH = { action: 'finish' };
const newKey = (delayMs: number) => ({ action: 'send-under-new-key', delayMs });
const wait = (delayMs: number, reason = 'backoff') => ({ action: 'wait', delayMs, reason });
const giveUp = (reason: string) => ({ action: 'give-up', reason });

/** A call's own retries are over by the time that it asks. An entry waits in its store, and goes on. */
const backsOff = (delayMs: number) => ({ call: giveUp('exhausted'), entry: wait(delayMs) });

const TABLE = {
  'before any send': [
    ['a new write', [UNSENT], SEND],
    ['a new write, with reconcile', [UNSENT, COVERED], SEND],
    ['a write with no attempts left', [UNSENT, { attemptsLeft: 0 }], giveUp('exhausted')],
    ['a write in doubt with a key', [KEY], SEND],
    ['a write in doubt with a key and reconcile', [KEY, COVERED], SEND],
    ['a PUT in doubt', [PUT], SEND],
    ['a write in doubt with no key', [], giveUp('unconfirmed')],
    ['an applied write with no key', [APPLIED], giveUp('unconfirmed')],
    ['a write in doubt whose key has expired', [EXPIRED_KEY], giveUp('expired')],
    ['a write in doubt with no key, and reconcile', [COVERED], CHECK],
    ['a write in doubt whose key has expired, and reconcile', [EXPIRED_KEY, COVERED], CHECK],
    ['a write in doubt with no attempts left, and reconcile', [COVERED, { attemptsLeft: 0 }], CHECK],
    ['a write whose checks have begun, although its key is good', [KEY, COVERED, { checks: 0 }], CHECK],
    ['the same, once reconcile has been removed', [KEY, { checks: 0 }], giveUp('unconfirmed')],
    ['a write in doubt with no time left for a check', [COVERED, { timeLeftMs: 0 }], giveUp('unconfirmed')],
  ],
  'after a success': [
    ['with its data', [APPLIED, after('success')], FINISH],
    [
      'whose body is lost and is not needed',
      [APPLIED, KEY, after('truncated'), { needsNoBody: true }],
      FINISH,
    ],
    ['whose body nothing can get again', [APPLIED, after('truncated')], FINISH],
    ['whose body a replay can get', [APPLIED, KEY, after('truncated')], backsOff(100)],
    ['whose body a second PUT can get', [APPLIED, PUT, after('truncated')], backsOff(100)],
    ['whose data a check can get', [APPLIED, COVERED, after('truncated')], CHECK],
    ['whose callback threw, with a key', [APPLIED, KEY, after('threw')], backsOff(100)],
    ['whose callback threw, with reconcile', [APPLIED, CHECKED, after('threw')], wait(200)],
    ['whose callback threw, with neither', [APPLIED, after('threw')], giveUp('unconfirmed')],
  ],
  'after a failure': [
    ['that applied nothing', [UNSENT, FAILED], backsOff(100)],
    ['that was not from the API', [UNSENT, after('blocked')], backsOff(100)],
    ['in doubt, with a key', [KEY, FAILED, { attempts: 3 }], backsOff(400)],
    ['in doubt, of a PUT', [PUT, FAILED], backsOff(100)],
    ['that asks for a wait', [KEY, FAILED, { askedMs: 3000 }], backsOff(3000)],
    ['of the last attempt', [KEY, FAILED, { attemptsLeft: 0 }], giveUp('exhausted')],
    ['in doubt, with no key', [FAILED], giveUp('unconfirmed')],
    ['in doubt, with no key, and reconcile', [FAILED, COVERED], CHECK],
    ['that is permanent and in doubt, with reconcile', [after('rejected'), COVERED], CHECK],
    ['whose key will not live until the retry', [{ keyTimeLeftMs: 99 }, FAILED], backsOff(100)],
    [
      'whose key will not live until the retry, and reconcile',
      [{ keyTimeLeftMs: 99 }, FAILED, COVERED],
      CHECK,
    ],
    ['whose key will not outlive the wait it asks for', [KEY, FAILED, COVERED, { askedMs: 60_000 }], CHECK],
    ['that the server has stored', [KEY, after('stored-failure')], giveUp('rejected')],
    ['that the server has stored, with reconcile', [KEY, after('stored-failure'), COVERED], CHECK],
    ['that says "still running"', [KEY, after('busy')], backsOff(100)],
    ['that has said so for too long', [KEY, after('busy'), { isBusyTooLong: true }], giveUp('rejected')],
    ['of another kind, long after "still running"', [KEY, FAILED, { isBusyTooLong: true }], backsOff(100)],
    ['of an upload that may be finished and is gone', [PUT, after('vanished')], giveUp('unconfirmed')],
  ],
  'after a rejection': [
    ['that applied nothing', [UNSENT, after('rejected')], giveUp('rejected')],
    ['that applied nothing, with reconcile', [UNSENT, COVERED, after('rejected')], giveUp('rejected')],
    ['that a replay could confirm', [KEY, after('replayable')], { call: giveUp('rejected'), entry: SEND }],
    ['that no replay confirmed', [KEY, after('replayable'), { hasAskedForReplay: true }], giveUp('rejected')],
    [
      'with no attempt left for a replay',
      [KEY, after('replayable'), { attemptsLeft: 0 }],
      giveUp('rejected'),
    ],
    ['that belongs to an earlier use of the key', [UNSENT, KEY, after('superseded')], newKey(0)],
  ],
  'after a check': [
    ['that found the write', [APPLIED, CHECKED, { lastCheck: 'found' }], FINISH],
    ['that came too early', [CHECKED, { lastCheck: 'early', checks: 3 }], wait(400, 'next-check')],
    [
      'just before within ends',
      [CHECKED, { lastCheck: 'early', sinceDoubtMs: 4990 }],
      wait(11, 'next-check'),
    ],
    ['that ran past within', [CHECKED, { lastCheck: 'early', sinceDoubtMs: 9000 }], wait(1, 'next-check')],
    [
      'that cannot tell',
      [CHECKED, { lastCheck: 'inconclusive', sinceDoubtMs: 9000 }],
      wait(100, 'next-check'),
    ],
    [
      'with no backoff',
      [CHECKED, { lastCheck: 'inconclusive', backoff: { baseDelay: 0, maxDelay: 0 } }],
      wait(20, 'next-check'),
    ],
    [
      'as time runs out',
      [CHECKED, { lastCheck: 'inconclusive', checks: 9, timeLeftMs: 600 }],
      wait(300, 'next-check'),
    ],
    ['with no time left', [CHECKED, { lastCheck: 'inconclusive', timeLeftMs: 50 }], giveUp('unconfirmed')],
    [
      'that came late enough to show an applied write, and did not',
      [APPLIED, CHECKED, { lastCheck: 'inconclusive' }],
      { call: giveUp('unconfirmed'), entry: wait(100, 'next-check') },
    ],
  ],
  'once a write is known to be missing': [
    ['after a transient failure', [MISSING, FAILED], newKey(100)],
    ['after a stored 5xx', [MISSING, KEY, after('stored-failure')], newKey(100)],
    ['after "still running"', [MISSING, KEY, after('busy')], newKey(100)],
    ['after a failure that asked for a wait', [MISSING, FAILED, { askedMs: 3000 }], newKey(3000)],
    [
      'after a permanent failure',
      [MISSING, after('rejected')],
      { call: giveUp('rejected'), entry: newKey(100) },
    ],
    ['after a wait in the store', [MISSING], { call: giveUp('rejected'), entry: newKey(0) }],
    ['with no attempts left', [MISSING, FAILED, { attemptsLeft: 0 }], giveUp('exhausted')],
    ['with no time left', [MISSING, FAILED, { timeLeftMs: 100 }], giveUp('exhausted')],
  ],
  'a PUT in a lane': [
    [
      'that ends in doubt',
      [LANE_PUT, FAILED],
      { call: giveUp('exhausted'), entry: wait(5000, 'late-attempt') },
    ],
    ['that comes due too soon', [LANE_PUT, { sinceDoubtMs: 4000 }], wait(1000, 'late-attempt')],
    ['that has waited for within', [LANE_PUT, { sinceDoubtMs: 5000 }], SEND],
    ['that was not applied', [LANE_PUT, UNSENT, FAILED], backsOff(100)],
    ['with a key', [LANE_PUT, { keyTimeLeftMs: Infinity }, FAILED], backsOff(100)],
    ['with no within', [LANE_PUT, { withinMs: undefined }, FAILED], backsOff(100)],
    ['with a within that never ends', [LANE_PUT, { withinMs: Infinity }, FAILED], backsOff(100)],
    ['and one in no lane', [LANE_PUT, { isInLane: false }, FAILED], backsOff(100)],
  ],
};

describe.each(Object.entries(TABLE))('%s', (_, rows) => {
  test.each(rows)('%s', (_name, facts, step) => {
    const stepOf = (isStored: boolean) => nextStep(Object.assign({ isStored }, BASE, ...facts), 0.999_999);
    const expected = 'action' in step ? { call: step, entry: step } : step;
    expect({ call: stepOf(false), entry: stepOf(true) }).toEqual(expected);
  });
});

test('whatever else is known, a write that may be applied is sent only if a repeat is harmless', () => {
  const sends = [
    'truncated',
    'transient',
    'busy',
    'blocked',
    'threw',
    'rejected',
    'replayable',
    'stored-failure',
  ];
  const unsafeWrite = fc.record({
    outcome: fc.constantFrom('unknown', 'applied'),
    keyTimeLeftMs: fc.constantFrom(undefined, 0, -1),
    isStored: fc.boolean(),
    canCheck: fc.boolean(),
    isInLane: fc.boolean(),
    withinMs: fc.constantFrom(undefined, 0, 5000),
    sinceDoubtMs: fc.constantFrom(-1000, 0, Infinity),
    lastSend: fc.constantFrom(undefined, ...sends),
    lastCheck: fc.constantFrom(undefined, 'early', 'inconclusive'),
    checks: fc.constantFrom(undefined, 0, 5),
  });
  fc.assert(
    fc.property(unsafeWrite, (write) => !nextStep({ ...BASE, ...write }, 0.5).action.startsWith('send')),
    { seed: 1, numRuns: 2000 },
  );
});
