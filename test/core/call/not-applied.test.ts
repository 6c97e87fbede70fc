import { describe, expect, test } from 'vitest';
import {
  fakeFetch,
  partBody,
  quickClient,
  runOut,
  socketError,
  stall,
  useFakeClock,
} from '../../support/fakes.js';
import { reply } from '../../support/mock-api.js';

useFakeClock();

const OPTION = { retry: { notApplied: true } };

/** Sends a write with no key. The server gives each of the replies in turn, and then succeeds. */
async function write(options, ...replies) {
  const { fetch, seen } = fakeFetch(...replies, reply(201, 'made'));
  const { result } = await runOut(quickClient({ fetch, timeout: 100 }).post('issues', options));
  return { result, requests: seen.length };
}

describe.each([
  ['a 429', reply(429)],
  ['a 403 that names a wait', reply(403, {}, { 'retry-after': '1' })],
  ['a 408', reply(408)],
  ['a refused connection', socketError('ECONNREFUSED')],
  ['a name that did not resolve', socketError('EAI_AGAIN')],
])('after %s, a write with no key', (_, failure) => {
  test.each([
    ['retry.notApplied', OPTION],
    ['reconcile', { reconcile: { check: () => undefined } }],
  ])('is retried with %s', async (_, options) => {
    expect(await write(options, failure, failure)).toEqual({ result: 'made', requests: 3 });
  });

  test('is not retried by default, and its error names the option', async () => {
    const { result, requests } = await write({}, failure);
    expect(requests).toBe(1);
    expect(result.message).toMatch(/set retry: \{ notApplied: true \}\. The write was not applied\.$/);
  });
});

describe.each([
  ['a 503', reply(503, {}, { 'retry-after': '1' }), 'unknown'],
  ['a reset', socketError('ECONNRESET'), 'unknown'],
  ['a timeout', stall, 'unknown'],
  ['a success that is cut short', partBody(201, 'breaks'), 'applied'],
  ['a 400', reply(400), 'not-applied'],
])('after %s, a write with no key', (_, failure, outcome) => {
  test('is not retried, whatever came before', async () => {
    expect(await write(OPTION, reply(429), failure)).toMatchObject({ result: { outcome }, requests: 2 });
  });

  test('has an error that does not name the option', async () => {
    expect((await write({}, failure)).result.message).not.toContain('notApplied');
  });
});

test.each([
  ['retries are off', () => ({ retry: false }), 1],
  ['the wait is past the deadline', () => ({ deadline: 500 }), 1],
  // A Blob's stream may need real time, which the fake clock does not wait for.
  ['the body is a stream', () => ({ body: ReadableStream.from([Buffer.from('text')]) }), 1],
  ['it is set, and the retries are spent', () => ({ retry: { notApplied: true, limit: 1 } }), 2],
])('the error does not name the option where %s', async (_, options, expected) => {
  const limited = reply(429, {}, { 'retry-after': '1' });
  const { result, requests } = await write(options(), limited, limited);
  expect({ status: result.status, requests }).toEqual({ status: 429, requests: expected });
  expect(result.message).not.toContain('notApplied');
});
