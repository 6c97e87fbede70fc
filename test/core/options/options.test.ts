import { createClient } from 'surefetch';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { failureOf } from '../../support/failure-of.js';
import { quickClient, streamOf } from '../../support/fakes.js';
import { reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();

const BAD_ANYWHERE = [
  ['baseUrl', { baseUrl: 7 }],
  ['baseUrl', { baseUrl: 'localhost:3000' }],
  ['baseUrl', { baseUrl: 'https://' }],
  ['headers', { headers: 'accept' }],
  ['headers', { headers: { 'x y': '1' } }],
  ['headers', { headers: { 'x-a': 'one\r\nx-b: two' } }],
  ['headers', { headers: { 'x-a': '€' } }],
  ['headers', { headers: { 'x-a': {} } }],
  ['auth', { auth: 'Bearer a' }],
  ['idempotency', { idempotency: 'yes' }],
  ['idempotency.header', { idempotency: { header: 'a b' } }],
  ['idempotency.format', { idempotency: { format: 'raw' } }],
  ['idempotency.retention', { idempotency: { retention: 0 } }],
  ['idempotency.ttl', { idempotency: { ttl: 1 } }],
  ['store', { store: {} }],
  ['scope', { scope: '' }],
  ['timeout', { timeout: 0 }],
  ['timeout', { timeout: '5000' }],
  ['deadline', { deadline: Number.NaN }],
  ['retry', { retry: 3 }],
  ['retry.limit', { retry: { limit: -1 } }],
  ['retry.limit', { retry: { limit: 1.5 } }],
  ['retry.baseDelay', { retry: { baseDelay: -1 } }],
  ['retry.maxDelay', { retry: { maxDelay: null } }],
  ['retry.budget', { retry: { budget: 10 } }],
  ['retry.when', { retry: { when: true } }],
  ['retry.methods', { retry: { methods: ['post'] } }],
  ['maxResponseBytes', { maxResponseBytes: -1 }],
  ['redirect', { redirect: 'error' }],
  ['signal', { signal: new AbortController() }],
  ['signal', { signal: { aborted: false } }],
  ...['parseJson', 'stringifyJson', 'fetch', 'transport', 'toProblem', 'onAttempt', 'onRetry', 'onSettled']
    .concat('baseURL', 'prefixUrl', 'searchParams', 'data', 'formData', 'method', 'hooks', 'responseType')
    .map((name) => [name, { [name]: {} }]),
];

const cycle = {};
cycle.self = cycle;
const lockedStream = streamOf('a');
lockedStream.getReader();

const BAD_ON_A_CALL = [
  ['options', null],
  ['params', { params: [1] }],
  ['query', { query: 'a=1' }],
  ['json', { json: cycle }],
  ['json', { json: { id: 1n } }],
  ['json', { json: () => {} }],
  ['json', { json: {}, body: '' }],
  ['body', { body: { amount: 1 } }],
  ['body', { body: lockedStream }],
  ['as', { as: 'xml' }],
  ['schema', { schema: { parse() {} } }],
  ['schema', { schema: z.string(), as: 'stream' }],
  ['safe', { safe: 'true' }],
];

function expectRefusal(error, name) {
  expect(error).toBeInstanceOf(TypeError);
  expect(error.message.slice(0, name.length)).toBe(name);
}

test.each([...BAD_ANYWHERE, ...BAD_ON_A_CALL])(
  'a call refuses a bad %s, with nothing sent (%$)',
  async (name, options) => {
    const seen = answer(reply(204));
    expectRefusal(await failureOf(quickClient().post('orders', options)), name);
    expect(seen).toEqual([]);
  },
);

test.each([
  ...BAD_ANYWHERE,
  ['intent', { intent: 'pay' }],
  ['idempotencyKey', { idempotencyKey: 'k' }],
  ['headers', { headers: { 'Idempotency-Key': 'k' } }],
  ['headers', { headers: { 'X-Key': 'k' }, idempotency: { header: 'x-key' } }],
  ['safe', { safe: true }],
])('createClient and extend refuse a bad %s (%$)', async (name, options) => {
  for (const make of [createClient, createClient().extend]) {
    expectRefusal(await failureOf(Promise.resolve(options).then(make)), name);
  }
});

test.each([
  ['method', 'GET /', 'orders', {}],
  ['path', 'GET', undefined, {}],
  ['A GET', 'GET', 'orders', { json: {} }],
  ['A HEAD', 'HEAD', 'orders', { body: new FormData() }],
])('request refuses a mistake that begins with "%s"', async (name, method, path, options) => {
  expectRefusal(await failureOf(quickClient().request(method, path, options)), name);
});

test('an option that is undefined leaves the inherited one in force', async () => {
  const seen = answer(reply(503));
  const api = quickClient().extend({ retry: { limit: 1 }, baseUrl: undefined });
  await failureOf(api.get('orders', { retry: { limit: undefined }, signal: null }));
  expect(seen).toHaveLength(2);
});
