import { createClient, memoryStore } from 'surefetch';
import { describe, expect, test, vi } from 'vitest';
import {
  fakeFetch,
  partBody,
  runOut,
  socketError,
  stall,
  streamOf,
  useFakeClock,
} from '../../support/fakes.js';
import { BASE_URL, reply } from '../../support/mock-api.js';

// What is particular to a direct call. The rules that it shares with intents and entries are in `test/rules`.

useFakeClock();

const reset = socketError('ECONNRESET');
const created = reply(201, { id: 2 });
const storedFailure = reply(500, {}, { 'idempotent-replayed': 'true' });
const FOUND = { outcome: 'applied', data: { id: 1 } };
const MISSING = { outcome: 'not-applied' };

/** The check gives each of `answers` in turn, and then the last again. */
function setUp(replies, answers, options = {}) {
  const startedAt = performance.now();
  const { fetch, seen } = fakeFetch(...replies);
  const checkedAt: number[] = [];
  const check = vi.fn((request) => {
    const answer = answers[Math.min(checkedAt.push(performance.now() - startedAt), answers.length) - 1];
    return typeof answer === 'function' ? answer(request) : answer;
  });
  const api = createClient({ baseUrl: BASE_URL, fetch, reconcile: { within: 5000, check }, ...options });
  const post = (more = {}) => runOut(api.request('POST', 'issues', { json: { ref: 'r' }, ...more }));
  const keys = () => seen.map(({ headers }) => headers.get('idempotency-key'));
  return { api, post, seen, keys, check, checkedAt };
}

test('a check that searches by POST on the same client is not looked up in its turn', async () => {
  const search = ({ signal }) => api.post('search', { signal });
  const { api, post, check } = setUp([reply(502)], [search, FOUND]);
  expect((await post()).result).toMatchObject({ reconciled: true });
  expect(check.mock.calls.map(([{ route }]) => route)).toEqual(['issues', 'issues']);
});

test('`reconcile: false` turns that of the client off', async () => {
  const { post, check, seen } = setUp([reply(429), created], [FOUND]);
  expect((await post({ reconcile: false })).result).toMatchObject({ status: 429 });
  expect([seen.length, check.mock.calls]).toEqual([1, []]);
});

test.each(['PUT', 'DELETE', 'MOVE'])(
  'given on a call, it covers a %s, and on a client it does not',
  async (method) => {
    const { api, seen } = setUp([reset], [], { retry: false });
    const reconcile = { check: vi.fn(() => FOUND), methods: ['POST'] };
    const onClient = await runOut(api.extend({ reconcile }).request(method, 'issues/1'));
    expect(onClient.result).toMatchObject({ outcome: 'unknown' });
    expect(reconcile.check).not.toHaveBeenCalled();

    const onCall = await runOut(api.request(method, 'issues/1', { reconcile, retry: { limit: 3 } }));
    expect(onCall.result).toMatchObject({ reconciled: true });
    expect(seen).toHaveLength(2);
  },
);

test('a key header with idempotency: false does not keep a write from being checked', async () => {
  const { post, keys } = setUp([reset, created], [FOUND], { idempotency: false });
  expect((await post({ headers: { 'idempotency-key': 'own' } })).result.reconciled).toBe(true);
  expect(keys()).toEqual(['own']);
});

test('check may be a method', async () => {
  class Lookup {
    #found = FOUND;
    check() {
      return this.#found;
    }
  }
  const { result } = await setUp([reset], []).post({ reconcile: new Lookup() });
  expect(result.data).toEqual(FOUND.data);
});

describe('a write that is found', () => {
  test('resolves to the data of the check, and observers hear of one success', async () => {
    const onSettled = vi.fn();
    const { post, seen } = setUp([reset], [FOUND], { onSettled });
    const { result } = await post();

    expect(result).toMatchObject({ data: { id: 1 }, reconciled: true, status: 200, attempts: 1 });
    expect([...result.headers]).toEqual([]);
    expect(seen).toHaveLength(1);
    expect(onSettled.mock.calls).toMatchObject([[{ attempt: 1, error: undefined }]]);
  });

  test('goes through schema, and is applied even if it fails it', async () => {
    const schemaOf = (validate) => ({ '~standard': { version: 1, vendor: 'test', validate } });
    const { post } = setUp([reset], [FOUND]);

    expect((await post({ schema: schemaOf(({ id }) => ({ value: id })) })).result.data).toBe(1);
    const { result } = await post({ schema: schemaOf(() => ({ issues: [{ message: 'No.' }] })) });
    expect(result).toMatchObject({ name: 'DecodeError', outcome: 'applied', attempts: 1 });
  });

  const TYPES = { text: 'String', bytes: 'Uint8Array', blob: 'Blob', stream: 'ReadableStream' };
  describe.each(Object.entries(TYPES))("with as: '%s'", (as, type) => {
    async function read(data, options = {}) {
      const { result } = await setUp([reset], [{ outcome: 'applied', data }]).post({ as, ...options });
      return { type: result.data.constructor.name, text: await new Response(result.data).text() };
    }

    test.each([
      [{ name: 'Zoë' }, '{"name":"Zoë"}'],
      [null, 'null'],
      [undefined, ''],
    ])('reads %j as if the server had sent it as JSON', async (data, text) => {
      expect(await read(data)).toEqual({ type, text });
    });

    test('keeps data that already has that type', async () => {
      const blob = new Blob(['<a/>']);
      const own = { text: '<a/>', bytes: new TextEncoder().encode('<a/>'), blob, stream: blob.stream() };
      expect(await read(own[as])).toEqual({ type, text: '<a/>' });
    });

    test('fails as applied if JSON cannot hold the data', async () => {
      const data = { self: {} };
      data.self = data;
      const { result } = await setUp([reset], [{ outcome: 'applied', data }]).post({ as });
      expect(result).toMatchObject({ name: 'DecodeError', outcome: 'applied' });
    });
  });

  test('gives the data of a success whose body was cut', async () => {
    const { post, seen } = setUp([partBody(201, 'breaks')], [MISSING, FOUND]);
    expect((await post()).result).toMatchObject({ data: { id: 1 }, reconciled: true });
    expect(seen).toHaveLength(1);
  });
});

describe('the check', () => {
  test('is told which write to look for', async () => {
    const { api, check } = setUp([reset], [FOUND], { scope: 'acme', context: { job: 7 } });
    await runOut(api.patch('issues/{id}', { params: { id: 3 }, query: { a: 'b' }, json: { ref: 'r' } }));

    expect(check).toHaveBeenCalledExactlyOnceWith({
      method: 'PATCH',
      url: `${BASE_URL}/issues/3?a=b`,
      route: 'issues/{id}',
      body: { ref: 'r' },
      scope: 'acme',
      context: { job: 7 },
      signal: expect.any(AbortSignal),
    });
  });

  const labelled = (type) => ({ 'Content-Type': type });
  test.each([
    [
      'JSON given as text',
      { body: '{"a":1}', headers: labelled('Application/JSON; charset=utf-8') },
      { a: 1 },
    ],
    ['JSON given as bytes', { body: Buffer.from('[1]'), headers: labelled('application/vnd.api+json') }, [1]],
    ['JSON that is broken', { body: '{"a"', headers: labelled('application/json') }, '{"a"'],
    ['text', { body: '{"a":1}' }, '{"a":1}'],
    ['a form', { form: { a: 'b c' } }, expect.stringMatching(/^a=b(\+|%20)c$/)],
    ['bytes', { body: Uint8Array.of(1, 2) }, Uint8Array.of(1, 2)],
    ['a Blob', { body: new Blob(['a']) }, expect.any(Blob)],
    ['nothing', {}, undefined],
  ])('gets the body of %s', async (_, options, body) => {
    const { post, check } = setUp([reset], [FOUND]);
    await post({ json: undefined, ...options });
    expect(check.mock.calls[0][0].body).toEqual(body);
  });

  test('cannot change what is sent again', async () => {
    const spoil = ({ body }) => body.fill(0) && MISSING;
    const { post, seen } = setUp([reset, created], [spoil]);
    await post({ json: undefined, body: Buffer.from('abc') });
    expect(seen.map(({ text }) => text)).toEqual(['abc', 'abc']);
  });

  test.each([
    ['a success', [created], {}],
    ['a refusal', [reply(422)], {}],
    ['a request that never left', [socketError('ECONNREFUSED')], {}],
    ['a POST that only reads', [reset], { safe: true }],
    ['a key that a replay can still settle', [reset], { idempotency: true }],
    ['a success that is not JSON', [() => new Response(Uint8Array.of(1), { status: 201 })], {}],
  ])('is not asked about %s', async (_, replies, options) => {
    const { post, check } = setUp(replies, [FOUND]);
    expect((await post(options)).result.reconciled).toBeUndefined();
    expect(check).not.toHaveBeenCalled();
  });

  test('may read through the same client, where the write holds no place and a read is not reconciled', async () => {
    const lookUp = async ({ signal }) => ({ outcome: 'applied', data: await api.get('issues', { signal }) });
    const replies = [reply(429, {}, { 'retry-after': '1' }), reset, reset, reply(200, { id: 1 })];
    const { api, post, seen, check } = setUp(replies, [lookUp], { maxInFlight: 1 });
    const { result, tookMs } = await post();

    expect(result.data).toEqual({ id: 1 });
    expect(seen.map(({ method }) => method)).toEqual(['POST', 'POST', 'GET', 'GET']);
    expect(check).toHaveBeenCalledOnce();
    expect(tookMs).toBeLessThan(3000);
  });

  test('that hangs is aborted at timeout, and asked again', async () => {
    const { post, check } = setUp([reset], [stall, FOUND], { timeout: 1000 });
    expect((await post()).result.reconciled).toBe(true);
    expect(check.mock.calls.map(([{ signal }]) => signal.aborted)).toEqual([true, false]);
  });

  test.each([
    ['during a check', stall],
    ['between checks', MISSING],
  ])('ends at an abort %s, in doubt', async (_, answer) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), 1000);
    const { result, tookMs } = await setUp([reset], [answer]).post({ signal: controller.signal });

    expect(result).toMatchObject({ name: 'AbortError', outcome: 'unknown' });
    expect(tookMs).toBe(1000);
  });

  test.each([
    ['could not tell', { outcome: 'unknown' }],
    ['could not tell', 'not-applied'],
    ['could not tell', undefined],
    ['threw (TypeError)', () => Promise.reject(new TypeError('token=secret'))],
    ['timed out', stall],
  ])(
    "backs off until the deadline, and the write's own error then says that it %s",
    async (words, answer) => {
      const { post, seen, checkedAt } = setUp([reply(502)], [answer], { deadline: 60_000, timeout: 5000 });
      const { result, tookMs } = await post();

      expect(result).toMatchObject({ status: 502, outcome: 'unknown' });
      expect(result.message).toContain(`failed with 502. It was looked up, and reconcile.check ${words}.`);
      expect(seen).toHaveLength(1);
      expect(checkedAt.length).toBeGreaterThan(5);
      expect(checkedAt.length).toBeLessThan(30);
      expect(tookMs).toBeLessThanOrEqual(60_000);
    },
  );

  test('does not spin when retries have no backoff', async () => {
    const { post, checkedAt } = setUp([reset], [undefined], { deadline: 1000, retry: { baseDelay: 0 } });
    await post();
    expect(checkedAt.length).toBeLessThanOrEqual(51);
  });
});

describe('a write that is missing', () => {
  test('is resent as soon as within has passed since its attempt ended, and onRetry hears of it', async () => {
    const onRetry = vi.fn();
    const { post, checkedAt } = setUp([stall, created], [MISSING], { timeout: 2000, onRetry });
    const { result } = await post();

    expect(result).toMatchObject({ data: { id: 2 }, attempts: 2 });
    expect(result.reconciled).toBeUndefined();
    expect(checkedAt.at(-1)).toBeGreaterThanOrEqual(7000);
    expect(checkedAt.at(-1)).toBeLessThan(7010);
    expect(onRetry.mock.calls).toMatchObject([
      [{ attempt: 1, error: { name: 'TimeoutError', outcome: 'not-applied' } }],
    ]);
  });

  test('is not believed sooner for a clock that jumps ahead', async () => {
    const jump = () => vi.setSystemTime(Date.now() + 3600_000) && MISSING;
    const { post, seen } = setUp([reset, created], [jump, jump, FOUND]);
    expect((await post()).result.reconciled).toBe(true);
    expect(seen).toHaveLength(1);
  });

  test("still waits out the server's Retry-After", async () => {
    const { post } = setUp([reply(503, {}, { 'retry-after': '20' }), created], [MISSING]);
    expect(await post()).toMatchObject({ result: { attempts: 2 }, tookMs: 20_000 });
  });

  test.each([
    ['retry.limit', [reset], { retry: { limit: 2 } }, 3],
    ['retry: false', [reset], { retry: false }, 1],
    ['retry.when', [reply(503)], { retry: { when: () => false } }, 1],
    ['a failure that will not pass', [reply(501)], {}, 1],
    ['a body that cannot be sent twice', [reset], { json: undefined, body: streamOf('a') }, 1],
  ])('is held back by %s, and is then not applied', async (_, replies, options, attempts) => {
    const { post, seen } = setUp(replies, [MISSING]);
    expect((await post(options)).result).toMatchObject({ outcome: 'not-applied', attempts });
    expect(seen).toHaveLength(attempts);
  });

  test('says what is lacking when there is no within', async () => {
    const { post } = setUp([reset], []);
    const { result } = await post({ reconcile: { check: () => MISSING } });
    expect(result.message).toContain('proves nothing without reconcile.within');
  });
});

describe('the new key', () => {
  test("replaces the old one in the body, and keeps a plugin's headers", async () => {
    const plugin = { call: ({ headers }, next) => void headers.set('x-trace', 't') || next() };
    const options = { idempotency: { field: 'request_id' }, plugins: [plugin] };
    const { post, seen } = setUp([storedFailure, created], [MISSING], options);
    const { result } = await post();

    expect(seen[1].text).toBe(JSON.stringify({ request_id: result.idempotencyKey, ref: 'r' }));
    expect(seen[0].text).not.toContain(result.idempotencyKey);
    expect(seen[1].headers.get('x-trace')).toBe('t');
  });

  test.each([{}, { intent: 'issue' }])('is reserved anew, with %j', async (options) => {
    const issue = (id) => reply(201, undefined, { location: `/v1/issues/${id}` });
    const client = { idempotency: { reserve: 'ids' }, store: memoryStore() };
    const { post, seen } = setUp([issue(1), storedFailure, issue(2), created], [MISSING], client);

    expect((await post(options)).result.data).toEqual({ id: 2 });
    expect(seen.map(({ url }) => url.pathname)).toEqual([
      '/v1/ids',
      '/v1/issues/1',
      '/v1/ids',
      '/v1/issues/2',
    ]);
  });

  test.each([{ idempotencyKey: 'own' }, { headers: { 'idempotency-key': 'own' } }])(
    'is for the caller to make if they gave the first, as in %j',
    async (options) => {
      const { post, seen } = setUp([storedFailure, created], [MISSING]);
      const { result } = await post(options);

      expect(result).toMatchObject({ status: 500, outcome: 'not-applied', idempotencyKey: 'own' });
      expect(result.message).toContain('Send it under a new key.');
      expect(seen).toHaveLength(1);
    },
  );

  test('is made when the old one would expire before its retry', async () => {
    const options = { idempotency: { retention: 1000 }, timeout: 890 };
    const { post, keys } = setUp([stall, created], [MISSING], options);

    expect((await post()).result.data).toEqual({ id: 2 });
    expect(new Set(keys()).size).toBe(2);
  });

  test('is one and the same for two processes that find an intent missing together', async () => {
    const { intents, entries } = memoryStore();
    const { api, keys } = setUp([storedFailure, storedFailure, created], [MISSING], { idempotency: true });
    const post = () => api.post('issues', { json: {}, intent: 'issue', store: { intents, entries } });
    const { result } = await runOut(Promise.all([post(), post()]));

    const [old, , renewed] = keys();
    expect(result).toEqual([{ id: 2 }, { id: 2 }]);
    expect(keys()).toEqual([old, old, renewed, renewed]);
    expect(renewed).not.toBe(old);
  });
});

test('an intent that has only just expired waits for an attempt that another process may still have open', async () => {
  const options = { idempotency: { retention: 60_000 }, timeout: 20_000, store: memoryStore(), retry: false };
  const { post, checkedAt } = setUp([reset], [MISSING], options);
  await post({ intent: 'issue' });
  vi.advanceTimersByTime(60_000);
  const { result } = await post({ intent: 'issue' });

  expect(result).toMatchObject({ name: 'IntentError', reason: 'expired', outcome: 'not-applied' });
  expect(checkedAt.at(-1)).toBeGreaterThanOrEqual(60_000 + 20_000 + 5000);
});

test.each([
  ['reconcile', true],
  ['reconcile.check', {}],
  ['reconcile.methods', { check() {}, methods: 'PUT' }],
  ['reconcile.methods', { check() {}, methods: ['PUT, DELETE'] }],
  ['reconcile.within', { check() {}, within: '30s' }],
])('a bad %s is a TypeError that names it', (name, reconcile) => {
  expect(() => createClient({ reconcile })).toThrow(`${name} must be`);
});
