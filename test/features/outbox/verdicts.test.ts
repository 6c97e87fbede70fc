import { memoryStore } from 'surefetch';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HOUR, queueOf } from '../../stores/samples.js';
import { fakeFetch, partBody } from '../../support/fakes.js';
import { networkError, QUICK, type Reply, reply, useMockApi } from '../../support/mock-api.js';
import { elapse, keysOf, outboxOn, pretendBrowser, RETENTION } from './setup.js';

const { answer } = useMockApi();

const REPLAYED = { 'idempotent-replayed': 'true' };
const page =
  (status: number, type: string, body: string): Reply =>
  () =>
    new Response(body, { status, headers: { 'content-type': type } });
const portal = page(200, 'text/html', '<html>Sign in</html>');
const seeOther = reply(303, undefined, { location: '/v1/result' });

/** Adds one entry and flushes. */
async function send(client?, method = 'POST', options = {}) {
  const store = memoryStore();
  const { outbox, ...events } = outboxOn(store, {}, client);
  const id = await outbox.add(method, 'payments', { json: { amount: 5 }, ...options });
  await outbox.flush();
  async function again(ms = 0) {
    await elapse(store, ms);
    await outbox.flush({ now: true });
    return outbox.get(id);
  }
  return { store, outbox, id, entry: await outbox.get(id), again, ...events };
}

test.each([
  ['a network error', [networkError], 'unknown'],
  ['a 503', [reply(503)], 'unknown'],
  ['a 429', [reply(429)], 'not-applied'],
  ['a 401', [reply(401)], 'not-applied'],
  ['a 409, which may mean still running', [reply(409)], 'unknown'],
  ['a portal’s page', [portal], 'unknown'],
  ['a portal’s 511', [page(511, 'text/html', '<html>')], 'unknown'],
  ['a CDN’s 522', [page(522, 'text/html', '<html>')], 'unknown'],
  ['a portal’s redirect', [reply(302, undefined, { location: '/login' })], 'unknown'],
  ['a 303 to a login page', [seeOther, portal], 'unknown'],
])('%s leaves the entry pending', async (_name, replies, outcome) => {
  answer(...replies);
  const { entry, delivered } = await send();
  expect(entry).toMatchObject({ state: 'pending', outcome, attempts: 1 });
  expect(delivered).toEqual([]);
});

test.each([
  ['a 400', reply(400), 'not-applied'],
  ['a 404', reply(404), 'not-applied'],
  ['a replayed 409', reply(409, {}, REPLAYED), 'not-applied'],
  ['a replayed 500', reply(500, {}, REPLAYED), 'unknown'],
  ['a 503 that says not to retry', reply(503, {}, { 'x-should-retry': 'false' }), 'unknown'],
])('%s parks the entry', async (_name, refusal, outcome) => {
  answer(refusal);
  expect((await send()).entry).toMatchObject({ state: 'parked', reason: 'rejected', outcome });
});

test.each([
  ['a success that is not JSON', [page(201, 'application/xml', '<paid/>')]],
  ['a 303 to a success that is not JSON', [seeOther, page(200, 'application/xml', '<paid/>')]],
])('%s is delivered without data', async (_name, replies) => {
  answer(...replies);
  const { id, entry, delivered } = await send();
  expect([entry, delivered]).toMatchObject([undefined, [{ id, data: undefined }]]);
  expect([delivered[0].status < 300, delivered[0].headers.get('content-type')]).toEqual([
    true,
    expect.stringMatching(/xml|text/),
  ]);
});

test.each([301, 303, 307])(
  "with redirect: 'manual', a %i is not followed, and the entry stays",
  async (status) => {
    const seen = answer(reply(status, undefined, { location: '/v1/login' }), reply(200, {}));
    const { entry } = await send({ redirect: 'manual' }, 'POST', { as: 'text' });
    expect(entry).toMatchObject({ state: 'pending', outcome: 'unknown', lastError: { status } });
    expect(seen).toHaveLength(1);
  },
);

test('a 409 that inProgress calls a conflict parks the entry', async () => {
  answer(reply(409));
  const { entry } = await send({ idempotency: { retention: RETENTION, inProgress: () => false } });
  expect(entry).toMatchObject({ reason: 'rejected', outcome: 'not-applied' });
});

test('only a replayed refusal ends the doubt of an earlier claim', async () => {
  answer(networkError, reply(429), reply(402, {}, REPLAYED));
  const { again } = await send();
  expect(await again()).toMatchObject({ state: 'pending', outcome: 'unknown' });
  expect(await again()).toMatchObject({ state: 'parked', outcome: 'not-applied', attempts: 3 });
});

test('the client’s own retries run within one claim, under one key', async () => {
  const seen = answer(reply(503), networkError, reply(204));
  const { delivered } = await send({ retry: { limit: 3, ...QUICK } });
  expect([delivered.length, seen.length, new Set(keysOf(seen)).size]).toEqual([1, 3, 1]);
});

test('the stored backoff doubles with each attempt', async () => {
  answer(reply(503));
  const { store, again } = await send();
  await again();
  const before = Date.now();
  await again();
  const [{ dueAt }] = (await queueOf(store).claim({ dueBy: Date.now() + 4 * HOUR })).entries;
  expect(dueAt).toBeGreaterThanOrEqual(before + 2 * HOUR);
});

test.each([
  ['throws', () => Promise.reject(new Error('Signed out.'))],
  ['gives a bad header', () => 'Bearer \n token'],
])('an auth that %s leaves the entry pending, and starts no key’s clock', async (_name, failing) => {
  answer(reply(204));
  const auth = vi.fn(() => 'Bearer token').mockImplementationOnce(failing);
  const { entry, again, delivered } = await send({ auth });
  expect(entry).toMatchObject({ state: 'pending', outcome: 'not-applied', attempts: 1 });
  await again(2 * RETENTION);
  expect(delivered).toHaveLength(1);
});

test('a client that is set up wrongly is reported, and parks nothing', async () => {
  const bug = new TypeError('A bug.');
  const transport = () => {
    throw bug;
  };
  const { entry, errors } = await send({ transport });
  expect(entry).toMatchObject({ state: 'pending', outcome: 'not-applied' });
  expect(errors).toEqual([bug]);
});

test('an entry’s own timeout applies', async () => {
  const onSettled = vi.fn();
  await send({ onSettled, fetch: () => new Promise(() => {}) }, 'POST', { timeout: 5 });
  expect(onSettled.mock.calls[0][0].error.message).toContain('timeout of 5 ms');
});

test('an entry can remove a header of the client', async () => {
  const seen = answer(reply(204));
  await send({ headers: { 'x-app': '1' } }, 'POST', { headers: { 'x-app': undefined } });
  expect(seen[0].headers.has('x-app')).toBe(false);
});

test('with idempotency.field, the stored key goes in the body', async () => {
  const seen = answer(networkError);
  const { entry } = await send({ idempotency: { retention: RETENTION, field: 'key' } });
  expect(JSON.parse(seen[0].text)).toEqual({ key: entry.idempotencyKey, amount: 5 });
});

test('a PUT in doubt takes a new body only with force, and stays in doubt', async () => {
  const seen = answer(networkError, reply(422));
  const { outbox, id, again } = await send({}, 'PUT');
  await again();
  await expect(outbox.retry(id, { json: { amount: 6 } })).rejects.toThrow(/write over it.*force: true/);
  await outbox.retry(id, { json: { amount: 6 }, force: true });
  expect(await again()).toMatchObject({ state: 'parked', outcome: 'unknown' });
  expect(seen[3].text).toBe('{"amount":6}');
  expect([null, keysOf(seen)[0]]).not.toContain(keysOf(seen)[3]);
});

test('an entry that was applied but never handed over is not revived without force', async () => {
  answer(reply(204));
  const store = memoryStore();
  const { outbox } = outboxOn(store, { onDelivered: () => Promise.reject(new Error('No.')) });
  const id = await outbox.add('POST', 'payments');
  await outbox.flush();
  await elapse(store, RETENTION);
  await outbox.flush();
  expect(await outbox.get(id)).toMatchObject({ reason: 'expired', outcome: 'applied' });
  await expect(outbox.retry(id)).rejects.toThrow('it was applied');
});

test.each([
  [{ headers: { 'content-type': 'application/merge-patch+json' } }, 'application/merge-patch+json'],
  [{ json: undefined, body: 'text' }, 'application/json'],
])('a corrected body has a type that fits it (%j)', async (options, type) => {
  const seen = answer(reply(400), reply(204));
  const { outbox, id } = await send({}, 'PATCH', options);
  await outbox.retry(id, { json: [1] });
  await outbox.flush();
  expect([seen[1].headers.get('content-type'), seen[1].text]).toEqual([type, '[1]']);
});

test('only a parked entry can be retried, and only by one of two rivals', async () => {
  answer(reply(400));
  const { outbox, id } = await send();
  const rivals = await Promise.allSettled([outbox.retry(id), outbox.retry(id)]);
  expect(rivals.map(({ status }) => status)).toEqual(['fulfilled', 'rejected']);
  await expect(outbox.retry(id)).rejects.toThrow('it is not parked');
  await expect(outbox.retry('other')).rejects.toThrow('there is no such entry');
});

test.each([
  ['a token', { auth: () => 'Bearer hunter2' }],
  ["a client's header", { headers: { 'x-api-key': 'hunter2', 'x-app': 'amount' } }],
  ["the base URL's query", { baseUrl: 'https://api.test/v1?tenant=hunter&key=hunter2' }],
])('a stored problem keeps all but %s that it quotes', async (_name, client) => {
  const errors = [{ pointer: '#/amount', detail: 'Too high for hunter2' }];
  answer(reply(403, { title: 'Not for hunter2', instance: '/payments?key=hunter2', errors }));
  const { store, id, entry } = await send(client);
  expect((await queueOf(store).get(id)).record).not.toContain('hunter');
  expect(entry.problem).toMatchObject({
    status: 403,
    title: 'Not for …',
    instance: '/payments?key=…',
    fieldErrors: [{ path: ['amount'], detail: 'Too high for …' }],
  });
});

test("a stored problem keeps what it shares with the page's own query, where there is no base URL", async () => {
  vi.stubGlobal('location', new URL('https://api.test/v1/?tab=payments'));
  onTestFinished(() => void vi.unstubAllGlobals());
  answer(reply(403, { title: 'No payments today' }));
  expect((await send({ baseUrl: undefined })).entry.problem.title).toBe('No payments today');
});

test.each([
  ['objects', `${'{"a":'.repeat(10_000)}1${'}'.repeat(10_000)}`],
  ['arrays', `${'['.repeat(10_000)}${']'.repeat(10_000)}`],
])('a refusal whose JSON is %s nested 10,000 deep parks the entry', async (_name, deep) => {
  answer(page(422, 'application/problem+json', `{"title":"Invalid","errors":${deep},"more":${deep}}`));
  const { entry } = await send();
  expect(entry).toMatchObject({ reason: 'rejected', problem: { status: 422, title: 'Invalid' } });
});

test('what auth or a plugin throws goes to onError', async () => {
  answer(reply(204));
  const thrown = new Error('No vault.');
  const fail = () => Promise.reject(thrown);
  for (const client of [{ auth: fail }, { plugins: [{ attempt: fail }] }, { plugins: [{ call: fail }] }]) {
    const { entry, errors } = await send(client);
    expect([entry.state, entry.outcome, errors]).toEqual(['pending', 'not-applied', [thrown]]);
  }
  const late = await send({ plugins: [{ call: (_request, next) => next().then(fail) }] });
  expect([late.delivered.length, late.errors]).toEqual([1, [thrown]]);
});

test('an entry’s own timeout outlasts the client’s deadline', async () => {
  answer((request) => new Promise((resolve) => setTimeout(resolve, 100)).then(() => reply(204)(request)));
  const { delivered } = await send({ deadline: 30 }, 'POST', { timeout: 10_000 });
  expect(delivered).toHaveLength(1);
});

test('a browser’s refusal that leaves the entry pending is doubt, so its key ages', async () => {
  pretendBrowser();
  onTestFinished(() => void vi.unstubAllGlobals());
  const seen = answer(reply(403));
  const { entry, again } = await send({
    retry: { limit: 0, baseDelay: HOUR, maxDelay: HOUR, when: () => true },
  });
  expect(entry).toMatchObject({ state: 'pending', outcome: 'unknown' });
  expect([(await again(RETENTION)).reason, seen.length]).toEqual(['expired', 1]);
});

test.each([
  ['a 503', reply(503)],
  ['a lost answer', networkError],
])('a refusal after %s is asked for once more, and its replay settles the entry', async (_name, first) => {
  const seen = answer(first, reply(402), reply(402, {}, REPLAYED));
  const { entry, parked } = await send({ retry: QUICK });
  expect([entry, parked]).toMatchObject([
    { reason: 'rejected', outcome: 'not-applied' },
    [{ outcome: 'not-applied' }],
  ]);
  expect([seen.length, new Set(keysOf(seen)).size]).toEqual([3, 1]);
});

test.each([
  ['HTML', page(200, 'text/html', 'OK'), 'OK'],
  ['broken JSON', page(202, 'application/json', '{'), '{'],
  ['nothing', reply(204), ''],
])('with as: text, a 2xx that gives %s is a delivery', async (_name, success, text) => {
  const seen = answer(success);
  const { delivered } = await send({}, 'POST', { as: 'text' });
  expect([delivered.map(({ data }) => data ?? ''), seen.length]).toEqual([[text], 1]);
});

test("with as: 'text', a 2xx whose body is cut is a delivery too", async () => {
  const { fetch, seen } = fakeFetch(partBody(200, 'breaks'));
  const { delivered } = await send({ fetch }, 'POST', { as: 'text' });
  expect([delivered, seen.length]).toMatchObject([[{ status: 200 }], 1]);
});

test('with a retention too short for a retry, an entry is still sent once, and parked if that is lost', async () => {
  const seen = answer(reply(204), networkError);
  const client = {
    idempotency: { retention: 1 },
    auth: () => new Promise((resolve) => setTimeout(resolve, 5, 'a')),
  };
  expect((await send(client)).delivered).toHaveLength(1);
  expect(await (await send(client)).again(1)).toMatchObject({ reason: 'expired', outcome: 'unknown' });
  expect(seen).toHaveLength(2);
});

test.each([
  ['text', 'text/plain', 'Bad account hunter2', 'Bad account …'],
  ['XML', 'application/xml', '<Error>hunter2</Error>', '<Error>…</Error>'],
  [
    'a list',
    'application/json',
    '[{"errorCode":"X","message":"hunter2"}]',
    '[{"errorCode":"X","message":"…"}]',
  ],
  ['more than 4 kB', 'text/plain', '€'.repeat(5000), '€'.repeat(1365)],
  ['a secret at the cut', 'text/plain', `${'a'.repeat(4092)}hunter2`, `${'a'.repeat(4092)}…`],
])('a parked entry has the vendor’s own words, where those are %s', async (_name, type, text, body) => {
  const kept = { etag: '"v2"', 'x-amzn-requestid': 'r1', 'request-id': 'r2', location: '/a?token=hunter2' };
  const headers = { ...kept, 'content-type': type, 'x-session': 'private' };
  answer(() => new Response(text, { status: 400, headers }));
  const before = Date.now();
  const { entry } = await send({ auth: () => 'Bearer hunter2' });
  expect(entry.problem.body).toBe(body);
  expect(entry.problem.headers).toEqual({ ...kept, location: '/a?token=…' });
  expect(entry.lastError.at).toBeGreaterThanOrEqual(before);
});

test('a refusal whose body is always cut short still parks its entry', async () => {
  const fetch = vi.fn(async () => {
    const body = new ReadableStream({ start: (controller) => controller.error(new TypeError('terminated')) });
    return new Response(body, { status: 402, headers: { 'content-type': 'application/problem+json' } });
  });
  const { entry } = await send({ fetch });
  expect([entry.reason, entry.outcome, fetch.mock.calls.length]).toEqual(['rejected', 'not-applied', 2]);
});
