import * as ours from 'surefetch';
import { expect, test, vi } from 'vitest';
import { failureOf } from '../support/failure-of.js';
import { fakeFetch, socketError } from '../support/fakes.js';
import { BASE_URL, reply } from '../support/mock-api.js';

// A dependency that installs its own copy of the package throws that copy's errors.
vi.resetModules();
const theirs = await import('surefetch');
const failureIn = (copy, answer) =>
  failureOf(copy.createClient({ baseUrl: BASE_URL, fetch: fakeFetch(answer).fetch }).post('payments'));

test("another copy's error is an instance of the same classes as our own", async () => {
  expect(theirs.RequestError).not.toBe(ours.RequestError);
  const OutOfCredit = ours.defineProblem('out-of-credit');
  class Custom extends ours.RequestError {}
  const { RequestError, ProblemError, NetworkError, TimeoutError } = ours;
  const classes = [RequestError, ProblemError, NetworkError, TimeoutError, OutOfCredit, Custom];
  const matches = (error) => classes.map((type) => error instanceof type);

  for (const copy of [ours, theirs]) {
    const problem = await failureIn(copy, reply(402, { type: 'out-of-credit' }));
    expect(matches(problem)).toEqual([true, true, false, false, true, false]);
    expect(matches(await failureIn(copy, socketError('ECONNRESET')))).toEqual([
      true,
      false,
      true,
      false,
      false,
      false,
    ]);
  }
  expect(matches(new Custom('', {}))).toEqual([true, false, false, false, false, true]);
});

test.each([
  [Object.assign(new Error(), { name: 'TimeoutError' })],
  [{ name: 'RequestError' }],
  [null],
  ['text'],
])('%o is no RequestError, whatever its name', (value) => {
  expect([value instanceof ours.RequestError, value instanceof ours.TimeoutError]).toEqual([false, false]);
});
