import { expect, test } from 'vitest';
import { effectOf, foldOutcome } from '../../src/policy/outcome.js';

test.each([
  [{ status: 0 }, 'doubt'],
  [{ status: 201 }, 'applied'],
  [{ status: 302 }, 'doubt'],
  [{ status: 303, seeOther: true }, 'doubt'],
  [{ status: 400 }, 'none'],
  [{ status: 499 }, 'none'],
  [{ status: 500 }, 'doubt'],
  [{ status: 409, running: true }, 'doubt'],
  [{ status: 402, replayed: true }, 'ruled-out'],
  [{ status: 500, replayed: true }, 'doubt'],
  [{ status: 201, redirected: true }, 'doubt'],
  [{ status: 404, redirected: true }, 'doubt'],
  [{ status: 200, unproven: true }, 'doubt'],
  [{ status: 404, unproven: true }, 'none'],
  [{ status: 429 }, 'none'],
  [{ status: 429, maybeCopy: true, keyed: true }, 'doubt'],
  [{ status: 429, maybeCopy: true, replayed: true }, 'ruled-out'],
  [{ status: 422, maybeCopy: true }, 'none'],
  [{ status: 422, maybeCopy: true, keyed: true }, 'copy-rejected'],
  [{ status: 401, maybeCopy: true, keyed: true, unauthorized: true }, 'copy-unauthorized'],
  [{ status: 409, maybeCopy: true, keyed: true, busy: true }, 'doubt'],
  [{ status: 409, maybeCopy: true }, 'doubt'],
  [{ status: 412, maybeCopy: true }, 'doubt'],
  [{ status: 404, maybeCopy: true, method: 'DELETE' }, 'doubt'],
  [{ status: 404, maybeCopy: true, method: 'PUT' }, 'none'],
  [{ status: 200, seeOther: true }, 'applied'],
  [{ status: 402, seeOther: true, replayed: true }, 'doubt'],
  [{ status: 200, rejected: true }, 'none'],
  [{ status: 304 }, 'doubt'],
])('the effect of %j is %s', (evidence, effect) => {
  expect(effectOf({ rejected: evidence.status >= 400 && evidence.status < 500, ...evidence })).toBe(effect);
});

test.each([
  ['not-applied', ['not-applied', 'unknown', 'applied', 'not-applied']],
  ['unknown', ['unknown', 'unknown', 'applied', 'not-applied']],
  ['applied', ['applied', 'applied', 'applied', 'applied']],
])('from %s, the effects none, doubt, applied and settled lead to %j', (before, after) => {
  expect(['none', 'doubt', 'applied', 'ruled-out'].map((effect) => foldOutcome(before, effect))).toEqual(
    after,
  );
});
