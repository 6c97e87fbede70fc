import { describe, expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { deferred, fakeFetch, quickClient, runOut, streamOf, useFakeClock } from '../../support/fakes.js';

useFakeClock();
const settle = () => vi.advanceTimersByTimeAsync(0);
const bearer = (token) => `Bearer ${token}`;

/** A server that takes only the token `valid`, and an application whose refreshes end when the test says. */
function setUp(present = bearer) {
  const state = { token: 1, valid: 2, refreshes: [], late: deferred() };
  const { fetch, seen } = fakeFetch(async ({ url, headers }) => {
    const token = Number((headers.get('x-api-key') ?? headers.get('authorization')).match(/\d+/));
    if (url.pathname.endsWith('late')) await state.late.promise;
    return Response.json(token, { status: token === state.valid ? 200 : 401 });
  });
  async function auth(context) {
    if (context.refresh) {
      const refresh = Object.assign(deferred(), { signal: context.signal });
      state.refreshes.push(refresh);
      state.token = await refresh.promise;
    }
    return present(state.token, context);
  }
  return Object.assign(state, { seen, api: quickClient({ fetch, auth }) });
}

const KINDS = [
  ['a bearer token', bearer],
  ['an API key', (token) => ({ 'x-api-key': token })],
  ['a signature', (token, { url }) => `Signed ${token} ${url}`],
];

test.each(KINDS)(
  '50 calls with %s share one refresh, and so do 50 more at its next expiry',
  async (_, present) => {
    const app = setUp(present);
    for (const [round, token] of [2, 3].entries()) {
      app.valid = token;
      const calls = Array.from({ length: 50 }, (_, n) => app.api.extend({}).post(`orders/${n}`));
      await settle();
      app.refreshes[round].resolve(token);
      expect(await Promise.all(calls)).toEqual(Array(50).fill(token));
      expect([app.refreshes.length, app.seen.length]).toEqual([round + 1, (round + 1) * 100]);
    }
  },
);

test('after a shared refresh, each call is signed for itself', async () => {
  const app = setUp(KINDS[2][1]);
  const calls = Promise.all([app.api.get('a'), app.api.get('b')]);
  await settle();
  app.refreshes[0].resolve(2);
  await calls;
  const resent = app.seen.slice(2);
  expect(resent.map(({ headers }) => headers.get('authorization'))).toEqual(
    resent.map(({ url }) => `Signed 2 ${url}`),
  );
});

test('calls that share a refresh get the new token even if what auth reads lags behind', async () => {
  const app = setUp((token, { refresh }) => bearer(refresh ? token : 1));
  const calls = Promise.all([app.api.get('a'), app.api.get('b')]);
  await settle();
  app.refreshes[0].resolve(2);
  expect(await calls).toEqual([2, 2]);
});

test.each(KINDS)('a late 401 for %s that has been refreshed takes the new one', async (_, present) => {
  const app = setUp(present);
  const [late, prompt] = [app.api.get('late'), app.api.get('prompt')];
  await settle();
  app.refreshes[0].resolve(2);
  await prompt;
  app.late.resolve();
  await settle();
  expect(await late).toBe(2);
  expect(app.refreshes).toHaveLength(1);
});

test('a late 401 for a token that the application has replaced refreshes nothing', async () => {
  const app = setUp();
  const late = app.api.get('late');
  await settle();
  app.token = 2;
  await app.api.get('prompt');
  app.late.resolve();
  await settle();
  expect(await late).toBe(2);
  expect(app.refreshes).toEqual([]);
});

test.each([{ scope: 'bob' }, { baseUrl: 'https://other.test' }])(
  'an API key for %j has a refresh of its own',
  async (options) => {
    const app = setUp(KINDS[1][1]);
    const calls = Promise.all([app.api.get('a'), app.api.get('a', options)]);
    await settle();
    for (const refresh of app.refreshes) refresh.resolve(2);
    await calls;
    expect(app.refreshes).toHaveLength(2);
  },
);

test('a failed refresh fails all who wait on it, and later calls recover with the next', async () => {
  const app = setUp();
  const late = app.api.get('late').catch((error) => error);
  const failures = Promise.all([failureOf(app.api.post('a')), failureOf(app.api.post('b'))]);
  await settle();
  app.refreshes[0].reject('signed out');
  const failure = { name: 'RequestError', cause: 'signed out', outcome: 'not-applied' };
  expect(await failures).toMatchObject([failure, failure]);

  const next = app.api.post('c');
  await settle();
  app.refreshes[1].resolve(2);
  expect(await next).toBe(2);
  app.late.resolve();
  await settle();
  expect(await late).toBe(2);
});

test('a refresh outlives the call that began it, and is aborted with the last that waits', async () => {
  const app = setUp();
  const controllers = [new AbortController(), new AbortController()];
  const failures = controllers.map(({ signal }) => failureOf(app.api.get('a', { signal })));
  await settle();
  const aborted = [];
  for (const [index, controller] of controllers.entries()) {
    controller.abort();
    await failures[index];
    aborted.push(app.refreshes[0].signal.aborted);
  }
  expect(aborted).toEqual([false, true]);
});

test("one call's deadline does not start a second refresh beside the first", async () => {
  const app = setUp();
  const patient = app.api.get('a');
  const hasty = failureOf(app.api.get('b', { deadline: 100 }));
  await vi.advanceTimersByTimeAsync(100);
  expect((await hasty).name).toBe('TimeoutError');

  const next = app.api.get('c');
  await settle();
  expect(app.refreshes).toHaveLength(1);
  app.refreshes[0].resolve(2);
  expect(await Promise.all([patient, next])).toEqual([2, 2]);
});

test('a refresh that hangs is given up with the call that began it, however many keep joining', async () => {
  const app = setUp();
  const first = failureOf(app.api.get('a', { deadline: 100 }));
  await settle();
  const joiner = failureOf(app.api.get('b', { deadline: 200 }));
  await vi.advanceTimersByTimeAsync(100);
  await first;

  const next = app.api.get('c');
  await settle();
  app.refreshes[1].resolve(2);
  expect(await next).toBe(2);
  await vi.advanceTimersByTimeAsync(100);
  await joiner;
});

test('a 401 to a stream is not resent, and refreshes for the next call', async () => {
  const state = setUp();
  const failed = failureOf(state.api.post('uploads', { body: streamOf('file') }));
  await vi.waitFor(() => expect(state.refreshes).toHaveLength(1));
  state.refreshes[0].resolve(2);
  expect(await failed).toMatchObject({ status: 401, attempts: 1, outcome: 'not-applied' });
  expect(await state.api.post('uploads', { body: streamOf('file') })).toBe(2);
});

/** Two accounts behind one `auth`, with no scope. Each has a key that is stale until it is refreshed. */
function twoTenants(tenantOf, refresh) {
  const keys = { a: 'a-old', b: 'b-old' };
  const refreshes = [];
  const { fetch } = fakeFetch(({ headers }) => {
    const key = headers.get('x-api-key');
    return Response.json(key, { status: key.endsWith('new') ? 200 : 401 });
  });
  async function auth(context) {
    const tenant = tenantOf(context);
    if (context.refresh) {
      refreshes.push(tenant);
      await new Promise((resolve) => setTimeout(resolve, 10));
      keys[tenant] = refresh(tenant);
    }
    return { 'x-api-key': keys[tenant] };
  }
  const api = quickClient({ fetch, auth });
  const call = (tenant) =>
    api.get(tenant, { headers: { 'x-tenant': tenant }, context: { tenant } }).catch((error) => error.cause);
  return { refreshes, call };
}

describe.each([
  ['a header', ({ headers }) => headers.get('x-tenant')],
  ['the path', ({ url }) => url.at(-1)],
  ['the context', ({ context }) => context.tenant],
])('tenants with API keys, told apart by %s,', (_, tenantOf) => {
  test.each([
    ['succeeds', 'a-new', (tenant) => `${tenant}-new`],
    ['throws', 'a is closed', (tenant) => (tenant === 'a' ? fail('a is closed') : 'b-new')],
  ])("each refresh once for themselves when the first one's refresh %s", async (_, first, refresh) => {
    const { refreshes, call } = twoTenants(tenantOf, refresh);
    const { result } = await runOut(Promise.all(['a', 'b', 'a', 'b'].map(call)));
    expect(result).toEqual([first, 'b-new', first, 'b-new']);
    expect(refreshes).toEqual(['a', 'b']);
  });
});

function fail(reason) {
  throw reason;
}
