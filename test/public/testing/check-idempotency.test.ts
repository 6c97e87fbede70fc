import { http } from 'msw';
import { createClient, NetworkError } from 'surefetch';
import { checkIdempotency, faulty, idempotent, problem } from 'surefetch/testing';
import { expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, QUICK, useMockApi } from '../../support/mock-api.js';

const { server } = useMockApi();
const PAYLOADS = { json: { amount: 1 }, otherJson: { amount: 2 } };
const PASS = { replays: true, rejectsMismatch: true, serialisesConcurrent: true };
const FAIL = { replays: false, rejectsMismatch: false, serialisesConcurrent: false };

function check(resolver, options = {}, payloads = PAYLOADS) {
  server.use(http.post(`${BASE_URL}/payments`, resolver));
  return checkIdempotency(
    createClient({ baseUrl: BASE_URL, retry: QUICK, ...options }),
    'payments',
    payloads,
  );
}

let lastId = 0;
const withId = () => Response.json({ id: ++lastId, paid: true });
const withLocation = () => new Response(null, { status: 201, headers: { location: `/p/${++lastId}` } });
const constant = () => Response.json({ ok: true });
const empty = () => new Response(null, { status: 204 });
const echo = async ({ request }) =>
  Response.json({ key: request.headers.get('idempotency-key'), sent: await request.json() });

/** Honours keys, with each answer changed on its way out. */
function honouring(resolver, change) {
  const inner = idempotent(resolver);
  return async (info) => change(await inner(info));
}

function unmarked(response) {
  if (response.headers.has('idempotent-replayed')) response.headers.delete('location');
  response.headers.delete('idempotent-replayed');
  return response;
}

/** Holds the rivals, which follow four writes in a row, until all five have arrived. */
function racy(answer) {
  const stored = new Map();
  const waiting = [];
  let requests = 0;
  return async ({ request }) => {
    const key = request.headers.get('idempotency-key');
    const [known, sent] = [stored.get(key), await request.text()];
    if (known) return known.sent === sent ? known.response.clone() : problem(422)();
    if (++requests > 2) {
      await new Promise((release) => waiting.push(release) === 5 && waiting.map((each) => each()));
    }
    const response = answer();
    stored.set(key, { sent, response: response.clone() });
    return response;
  };
}

test.each(Object.entries({ withId, withLocation, constant, empty, echo }))(
  'tells a server that honours keys from one that ignores them, where answers are %s',
  async (_name, resolver) => {
    expect(await check(idempotent(resolver))).toEqual(PASS);
    expect(await check(resolver)).toEqual(FAIL);
  },
);

test('fails a server that ignores a key in the body and echoes it', async () => {
  expect(await check(echo, { idempotency: { field: 'idempotency_key' } })).toEqual(FAIL);
});

test.each([1, 2, 3, 4])(
  'fails a server whose answer only shows a clock that ticks at write %i',
  async (tick) => {
    let writes = 0;
    expect(await check(() => Response.json({ at: writes++ < tick ? 0 : 1 }))).toEqual(FAIL);
  },
);

test('fails a server that ignores keys and refuses a payload it has seen', async () => {
  const seen = new Set();
  const report = await check(async ({ request }) => {
    const sent = await request.text();
    return seen.has(sent) ? problem(409)() : seen.add(sent) && withId();
  });
  expect(report).toEqual(FAIL);
});

test('sends the key the way that the client does', async () => {
  const header = 'PayPal-Request-Id';
  expect(await check(idempotent(withId, { header }), { idempotency: { header } })).toEqual(PASS);
  expect(await check(idempotent(withId), { idempotency: { header } })).toEqual(FAIL);
});

test.each(Object.entries({ withId, withLocation }))(
  'passes a server that marks no replay, where answers are %s',
  async (_name, resolver) => {
    expect(await check(honouring(resolver, unmarked))).toEqual(PASS);
  },
);

test('passes a replay whose members come back in another order', async () => {
  const reorder = async (response) =>
    response.headers.has('idempotent-replayed')
      ? Response.json(Object.fromEntries(Object.entries(await response.json()).reverse()))
      : response;
  expect(await check(honouring(withId, reorder))).toEqual(PASS);
});

test.each([
  [200, false],
  [409, true],
  [500, false],
])('a %i to another payload gives rejectsMismatch: %s', async (status, rejectsMismatch) => {
  const change = (response) => (response.status === 422 ? new Response(null, { status }) : response);
  expect(await check(honouring(withId, change))).toEqual({ ...PASS, rejectsMismatch });
});

test.each(Object.entries({ withId, constant }))(
  'finds a server that records a key too late to stop its rivals, where answers are %s',
  async (_name, answer) => {
    expect(await check(racy(answer))).toEqual({ ...PASS, serialisesConcurrent: false });
  },
);

test("counts a rival as waiting only on the client's own sign of that", async () => {
  const tooEarly = () => {
    const inner = idempotent(withId);
    let requests = 0;
    return (info) => (++requests > 5 ? problem(400, { code: 704 })() : inner(info));
  };
  const inProgress = (error) => error.extensions.code === 704;
  expect(await check(tooEarly(), { idempotency: { inProgress } })).toEqual(PASS);
  expect(await check(tooEarly())).toEqual({ ...PASS, serialisesConcurrent: false });
});

test.each([1, 2])('throws the problem of a payload that is refused on its own: amount %i', async (amount) => {
  const picky = async ({ request }) => ((await request.json()).amount === amount ? problem(400)() : withId());
  expect((await failureOf(check(picky))).status).toBe(400);
});

test('throws a failure that says nothing about keys, in place of a verdict', async () => {
  const limited = (response) => (response.status === 422 ? problem(429)() : response);
  expect((await failureOf(check(honouring(withId, limited)))).status).toBe(429);
  expect(await failureOf(check(faulty(withId, ['network-error']), { retry: false }))).toBeInstanceOf(
    NetworkError,
  );
});

test.each([{ json: { a: 1 } }, { json: { a: 1, b: 2 }, otherJson: { b: 2, a: 1 } }])(
  'refuses the payloads %j, with nothing sent',
  async (payloads) => {
    const resolver = vi.fn(withId);
    await expect(check(resolver, {}, payloads)).rejects.toThrow(/^json and otherJson must/);
    expect(resolver).not.toHaveBeenCalled();
  },
);
