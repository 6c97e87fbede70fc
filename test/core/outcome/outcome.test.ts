import { DecodeError, NetworkError, ProblemError, RequestError, TimeoutError } from 'surefetch';
import { expect, test } from 'vitest';
import { z } from 'zod';
import {
  fakeFetch,
  htmlPage,
  partBody,
  quickClient,
  runOut,
  socketError,
  stall,
  typed,
  useFakeClock,
} from '../../support/fakes.js';
import { BASE_URL, reply } from '../../support/mock-api.js';

useFakeClock();

const refused = socketError('ECONNREFUSED');
const reset = socketError('ECONNRESET');
const replayed = (status) => reply(status, {}, { 'idempotent-replayed': 'true' });
const CLASSES = { DecodeError, NetworkError, ProblemError, TimeoutError };
const WORDS = { 'not-applied': 'was not applied', applied: 'was applied', unknown: 'may have been applied' };

async function errorOf(method, replies, options = {}) {
  const api = quickClient({ fetch: fakeFetch(...replies).fetch, idempotency: true, timeout: 100 });
  return (await runOut(api.request(method, 'orders', options))).result;
}

test.each([
  ['not-applied', 'NetworkError', 'refused connections', [refused]],
  ['not-applied', 'NetworkError', 'failed look-ups', [socketError('ENOTFOUND')]],
  ['not-applied', 'ProblemError', 'a refused connection, a 429 and a 422', [refused, reply(429), reply(422)]],
  ['not-applied', 'ProblemError', 'an HTML 403', [htmlPage(403)]],
  ['not-applied', 'ProblemError', 'a 400 whose body breaks', [partBody(400, 'breaks')]],
  ['not-applied', 'ProblemError', 'a reset and a replayed 402', [reset, replayed(402)]],
  ['applied', 'DecodeError', 'a 201 that is not JSON', [typed('application/json', '{', 201)]],
  ['applied', 'TimeoutError', 'a 201 whose body stalls', [partBody(201, 'stalls')]],
  ['applied', 'NetworkError', 'a cut 201 and resets', [partBody(201, 'breaks'), reset]],
  ['applied', 'ProblemError', 'a cut 201 and a 422', [partBody(201, 'breaks'), reply(422)]],
  ['unknown', 'DecodeError', 'an HTML 200', [htmlPage()]],
  ['unknown', 'TimeoutError', 'timeouts', [stall]],
  ['unknown', 'ProblemError', 'a 501', [reply(501)]],
  ['unknown', 'ProblemError', 'a replayed 500', [replayed(500)]],
  ['unknown', 'NetworkError', 'a reset and refused connections', [reset, refused]],
  ['unknown', 'ProblemError', 'a reset and a 401', [reset, reply(401)]],
  ['unknown', 'ProblemError', 'a timeout and a 412', [stall, reply(412)]],
  ['unknown', 'ProblemError', 'a 503 and a 422', [reply(503), reply(422)]],
  ['unknown', 'ProblemError', 'a reset and 429s', [reset, reply(429)]],
])('a write is %s, with a %s, after %s', async (outcome, name, _, replies) => {
  const error = await errorOf('POST', replies);
  expect(error).toBeInstanceOf(CLASSES[name]);
  expect(error).toBeInstanceOf(RequestError);
  expect(error).toMatchObject({ name, outcome });
  expect(error.message).toContain(WORDS[outcome]);
});

test.each([
  ['GET', {}],
  ['POST', { safe: true }],
])('a %s with %j only reads, so it is never applied or in doubt', async (method, options) => {
  for (const failure of [reset, stall, reply(500), partBody(200, 'breaks')]) {
    const error = await errorOf(method, [failure], options);
    expect(error.outcome).toBe('not-applied');
    expect(error.message).not.toContain('applied');
  }
});

test('an error has the facts of its call', async () => {
  const cause = new TypeError('fetch failed');
  const { fetch, seen } = fakeFetch(() => Promise.reject(cause));
  const call = quickClient({ fetch, idempotency: true }).patch('orders/{id}', { params: { id: 7 } });
  const { result } = await runOut(call);
  const idempotencyKey = JSON.parse(seen[0].headers.get('idempotency-key'));
  expect(result).toMatchObject({ method: 'PATCH', url: `${BASE_URL}/orders/7`, attempts: 4, idempotencyKey });
  expect(result.cause).toBe(cause);
});

test.each([
  ['unknown', 'on a retry', { status: 503, header: () => null }],
  ['unknown', 'after a 303', { status: 303, header: () => '/result' }],
])('a write is still reported as %s if its transport throws %s', async (outcome, _, head) => {
  const cause = new TypeError('closed');
  const exchanges = [
    { head: Promise.resolve({ ...head, url: BASE_URL }), read: async () => {}, cancel() {} },
  ];
  function transport() {
    if (exchanges.length === 0) throw cause;
    return exchanges.pop();
  }
  expect(await errorOf('PUT', [], { transport })).toMatchObject({ name: 'RequestError', outcome, cause });
});

test('a request that the runtime refuses to build is a TypeError', async () => {
  expect(await errorOf('CONNECT', [reply(204)])).toBeInstanceOf(TypeError);
});

test('JSON that fails the schema was applied, even if it is labelled as HTML', async () => {
  const error = await errorOf('POST', [typed('text/html', '{}', 201)], { schema: z.array(z.string()) });
  expect(error).toMatchObject({ name: 'DecodeError', outcome: 'applied' });
});
