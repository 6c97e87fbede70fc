import { afterEach, expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { fakeFetch, quickClient } from '../../support/fakes.js';
import { reply } from '../../support/mock-api.js';

// An option that would be dropped in silence is refused, since the call would go out without its effect.

afterEach(() => void vi.unstubAllGlobals());

test.each([
  'idempotencykey',
  'idempotency_key',
  'Idempotency-Key',
  'Intent',
  'header',
  'qeury',
  'plugin',
  'timeOut',
  'proxy',
  'httpsAgent',
  'agent',
  'socketPath',
  'rejectUnauthorized',
  'idempotent',
  'maxRetries',
  'timeoutMs',
  'followRedirect',
  'validateStatus',
  'throwHttpErrors',
  'ignoreResponseError',
  'decompress',
  'compress',
  'withCredentials',
  'cookieJar',
  'querySerializer',
  'bodySerializer',
  'parseAs',
  'resolveBodyOnly',
  'http2',
  'xsrfHeaderName',
  'onResponse',
  'method',
  'constructor',
  'anythingElse',
])('%s is refused on a client and on a call, with nothing sent', async (name) => {
  const { fetch, seen } = fakeFetch(reply(204));
  const error = await failureOf(quickClient({ fetch }).post('payments', { [name]: 'x' }));
  expect([error.name, seen]).toEqual(['TypeError', []]);
  expect(error.message).toContain(`${name} is not an option. See docs/reference/options.md`);
  expect(() => quickClient({ [name]: 'x' })).toThrow(name);
});

test("fetch's own options, and a framework's, still reach it", async () => {
  const standard = {
    cache: 'no-store',
    credentials: 'include',
    keepalive: true,
    mode: 'cors',
    priority: 'low',
    referrerPolicy: 'origin',
  };
  const others = { next: { tags: ['a'] }, cf: {}, tls: {}, client: {}, reactNative: {}, verbose: true };
  const fetch = vi.fn(async () => new Response(null));
  await quickClient({ fetch }).get('orders', { ...standard, ...others });
  expect(fetch.mock.calls[0][1]).toMatchObject({ ...standard, ...others });
});

test("proxy reaches Bun's fetch, which takes it", async () => {
  vi.stubGlobal('Bun', {});
  const fetch = vi.fn(async () => new Response(null));
  await quickClient({ fetch }).get('orders', { proxy: 'http://proxy.test' });
  expect(fetch.mock.calls[0][1].proxy).toBe('http://proxy.test');
});

test("fetch and transport cannot be set together, and a call's replaces the client's", async () => {
  const { fetch, seen } = fakeFetch(reply(204));
  const transport = vi.fn();
  expect(() => quickClient({ fetch, transport })).toThrow('only one of fetch and transport');
  await quickClient({ transport }).get('orders', { fetch });
  expect([seen.length, transport.mock.calls]).toEqual([1, []]);
});

const later = async () => false;

test.each([
  ['retry.when', { retry: { when: later } }],
  ['parseJson', { parseJson: later }],
  ['stringifyJson', { stringifyJson: later }],
  ['toProblem', { toProblem: later }],
  ['isRefusal', { isRefusal: later }],
  ['refreshWhen', { refreshWhen: later }],
  ['idempotency.inProgress', { idempotency: { inProgress: later } }],
])('an async %s is refused', (name, options) => {
  expect(() => quickClient(options)).toThrow(`${name} must be a function that is not async`);
});

test.each([
  ['retry.when', 503, 'unknown', { retry: { when: () => later() } }],
  ['idempotency.inProgress', 409, 'unknown', { idempotency: { inProgress: () => later() } }],
  ['refreshWhen', 403, 'not-applied', { refreshWhen: () => later() }],
  ['isRefusal', 200, 'unknown', { isRefusal: () => later() }],
  ['parseJson', 200, 'applied', { parseJson: (text) => Promise.resolve(JSON.parse(text)) }],
])(
  'a %s that returns a promise ends the call, with its true outcome',
  async (name, status, outcome, options) => {
    const { fetch, seen } = fakeFetch(reply(status, {}));
    const error = await failureOf(quickClient({ fetch, idempotency: true }).post('payments', options));
    expect(error).toMatchObject({ outcome, message: expect.stringContaining(`${name} returned a promise`) });
    expect(seen).toHaveLength(1);
  },
);
