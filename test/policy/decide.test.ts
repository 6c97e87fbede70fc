import { expect, test } from 'vitest';
import { backoffMs, decideRetry } from '../../src/policy/decide.js';

const RETRY = { limit: 3, baseDelay: 200, maxDelay: 1000, budget: true };
const SITUATION = {
  diagnosis: 'transient',
  repeatable: true,
  lost: false,
  queueIsMoving: false,
  attempts: 1,
  retries: 0,
  hasBudget: true,
  askedMs: undefined,
  timeLeftMs: 60_000,
};
const LIMITED = { diagnosis: 'limited' };
const POLL = { diagnosis: 'running', lost: true };

test.each([
  [1, 0, 100],
  [1, 0.5, 150],
  [1, 0.999, 200],
  [2, 0, 200],
  [3, 0.5, 600],
  [4, 0.999, 1000],
  [5000, 0, 500],
])('after attempt %i, with a draw of %f, the backoff is %i ms', (attempts, random, expected) => {
  expect(backoffMs(attempts, RETRY, random)).toBe(expected);
});

test('a baseDelay of 0 stays 0 after any number of attempts', () => {
  expect(backoffMs(5000, { ...RETRY, baseDelay: 0 }, 0.5)).toBe(0);
});

test.each([
  ['a transient failure', {}, {}, 100, 'budget'],
  ['the last retry', { retries: 2 }, {}, 100, 'budget'],
  ['a spent budget that is lifted', { hasBudget: false }, { budget: false }, 100, 'limit'],
  ['an asked wait above maxDelay', { ...LIMITED, askedMs: 5000 }, {}, 5000, 'limit'],
  ['an asked wait below the backoff', { ...LIMITED, askedMs: 0 }, {}, 100, 'limit'],
  ['an asked wait on a spent budget', { ...LIMITED, askedMs: 300, hasBudget: false }, {}, 300, 'limit'],
  ['a 5xx that asks for a wait', { askedMs: 300 }, {}, 300, 'budget'],
  ['a rate limit that names no wait', LIMITED, {}, 100, 'budget'],
  [
    'a rate limit whose line is moving',
    { ...LIMITED, queueIsMoving: true, retries: 3, hasBudget: false },
    {},
    0,
    'free',
  ],
  ['a 401 to any request', { diagnosis: 'unauthorized', repeatable: false }, { limit: 0 }, 0, 'free'],
  ['a conflict on a spent budget', { diagnosis: 'running', hasBudget: false }, {}, 100, 'limit'],
  ['a poll past the limit and the budget', { ...POLL, retries: 3, hasBudget: false }, {}, 100, 'free'],
  ['a poll near the deadline', { ...POLL, attempts: 9, timeLeftMs: 400 }, {}, 200, 'free'],
  ['a poll with an asked wait', { ...POLL, askedMs: 2000 }, {}, 2000, 'free'],
])('retries on %s', (_, situation, retry, delayMs, cost) => {
  expect(decideRetry({ ...SITUATION, ...situation }, { ...RETRY, ...retry }, 0)).toEqual({ delayMs, cost });
});

test.each([
  ['a permanent failure', { diagnosis: 'permanent' }, {}],
  ['an unrepeatable request', { repeatable: false }, {}],
  ['an unrepeatable request that is asked to wait', { repeatable: false, askedMs: 0 }, {}],
  ['the limit', { retries: 3 }, {}],
  ['the limit, though asked to wait', { retries: 3, askedMs: 0 }, {}],
  ['a conflict at the limit', { diagnosis: 'running', retries: 3 }, {}],
  ['a poll with retries off', POLL, { limit: 0 }],
  ['a 5xx that asks for a wait, on a spent budget', { askedMs: 300, hasBudget: false }, {}],
  ['an unrepeatable request in a moving line', { ...LIMITED, queueIsMoving: true, repeatable: false }, {}],
  ['a moving line with retries off', { ...LIMITED, queueIsMoving: true }, { limit: 0 }],
  ['a spent budget', { hasBudget: false }, {}],
  ['a backoff that ends at the deadline', { timeLeftMs: 100 }, {}],
  ['an asked wait past the deadline', { askedMs: 60_001 }, {}],
  ['an endless asked wait with no deadline', { askedMs: Infinity, timeLeftMs: Infinity }, {}],
  ['a poll at the deadline', { ...POLL, timeLeftMs: 50 }, {}],
])('stops on %s', (_, situation, retry) => {
  expect(decideRetry({ ...SITUATION, ...situation }, { ...RETRY, ...retry }, 0)).toBeUndefined();
});
