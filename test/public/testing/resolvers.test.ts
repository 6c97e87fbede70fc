import { HttpResponse, http } from 'msw';
import { createClient, defineProblem, NetworkError } from 'surefetch';
import { faulty, idempotent, paginated, problem } from 'surefetch/testing';
import { describe, expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, QUICK, useMockApi } from '../../support/mock-api.js';
import { createGate } from '../../support/reference-api/hooks.js';

const { server } = useMockApi();
const api = createClient({ baseUrl: BASE_URL, retry: QUICK });
const mock = (resolver) => server.use(http.all(`${BASE_URL}/:name`, resolver));
const pay = (options = {}, path = 'payments') =>
  api.request('POST', path, { json: { amount: 1 }, idempotencyKey: 'k', retry: false, ...options });

function charges() {
  let id = 0;
  return vi.fn(async ({ request }) =>
    HttpResponse.json({ id: ++id, ...(await request.json()) }, { status: 201 }),
  );
}

test('problem answers every request with Problem Details', async () => {
  mock(problem(402, { type: 'urn:out-of-credit', title: 'No credit', balance: 30 }));
  for (const error of [await failureOf(pay()), await failureOf(pay())]) {
    expect(error).toBeInstanceOf(defineProblem('urn:out-of-credit'));
    expect(error.body).toEqual({ status: 402, type: 'urn:out-of-credit', title: 'No credit', balance: 30 });
    expect([error.status, error.headers.get('content-type')]).toEqual([402, 'application/problem+json']);
  }
});

describe('idempotent', () => {
  test('runs once per key, and marks every replay', async () => {
    mock(idempotent(charges()));
    const results = [await pay(), await pay(), await pay(), await pay({ idempotencyKey: 'other' })];
    expect(results.map(({ status, data, replayed }) => [status, data, replayed])).toEqual([
      [201, { id: 1, amount: 1 }, false],
      [201, { id: 1, amount: 1 }, true],
      [201, { id: 1, amount: 1 }, true],
      [201, { id: 2, amount: 1 }, false],
    ]);
  });

  test('runs every request that has no key', async () => {
    mock(idempotent(charges()));
    await pay({ idempotencyKey: undefined });
    expect((await pay({ idempotencyKey: undefined })).data.id).toBe(2);
  });

  test('answers 422 to the same key with another body or URL', async () => {
    const charge = charges();
    mock(idempotent(charge));
    await pay();
    expect((await failureOf(pay({ json: { amount: 2 } }))).status).toBe(422);
    expect((await failureOf(pay({}, 'refunds'))).status).toBe(422);
    expect(charge).toHaveBeenCalledOnce();
  });

  test('answers 409 while the first request runs', async () => {
    const gate = createGate();
    mock(idempotent(async () => (await gate.hook({})) ?? HttpResponse.json({ id: 1 })));
    const first = pay();
    await gate.reached;
    expect((await failureOf(pay())).status).toBe(409);
    gate.release();
    await first;
    expect(await pay()).toMatchObject({ data: { id: 1 }, replayed: true });
  });

  test('replays an empty answer with its headers, and a failure', async () => {
    mock(idempotent(() => new Response(null, { status: 204, headers: { location: '/payments/1' } })));
    await pay();
    const { status, headers, replayed } = await pay();
    expect([status, headers.get('location'), replayed]).toEqual([204, '/payments/1', true]);

    mock(idempotent(problem(500)));
    await failureOf(pay());
    expect(await failureOf(pay())).toMatchObject({ status: 500, replayed: true });
  });

  test.each([401, 429, 'network-error'] as const)('leaves the key unused after %s', async (fault) => {
    mock(idempotent(faulty(charges(), [fault])));
    await failureOf(pay());
    expect(await pay()).toMatchObject({ data: { id: 1 }, replayed: false });
  });

  test('leaves the key unused after the resolver throws', async () => {
    mock(idempotent(charges().mockRejectedValueOnce(new Response(null, { status: 500 }))));
    await failureOf(pay());
    expect(await pay()).toMatchObject({ data: { id: 1 }, replayed: false });
  });

  test("reads the key from a vendor's header", async () => {
    mock(idempotent(charges(), { header: 'PayPal-Request-Id' }));
    const options = { idempotency: { header: 'PayPal-Request-Id' } };
    await pay(options);
    expect((await pay(options)).replayed).toBe(true);
  });
});

describe('faulty', () => {
  test('plays one fault per request, and runs the resolver only to lose its response', async () => {
    const charge = charges();
    const faults = Object.freeze(['network-error', 'lose-response', 503] as const);
    mock(faulty(charge, faults));
    expect(await failureOf(pay())).toBeInstanceOf(NetworkError);
    expect(charge).toHaveBeenCalledTimes(0);
    expect(await failureOf(pay())).toBeInstanceOf(NetworkError);
    expect(charge).toHaveBeenCalledTimes(1);
    expect((await failureOf(pay())).status).toBe(503);
    expect((await pay()).data.id).toBe(2);
  });

  test.each([
    ['a within that covers the delay makes one charge', 60_000, 1],
    ['a within that is too short makes two', 0, 2],
  ])('lets a write land after its answer was lost: %s', async (_, within, times) => {
    const made = [];
    const charge = async ({ request }) => {
      made.push(await request.json());
      return HttpResponse.json(made[0]);
    };
    mock(faulty(charge, [{ landsAfter: 300 }]));
    const check = vi.fn(() => (made[0] ? { outcome: 'applied', data: made[0] } : { outcome: 'not-applied' }));

    expect(await api.post('payments', { json: { amount: 1 }, reconcile: { within, check } })).toEqual({
      amount: 1,
    });
    await vi.waitFor(() => expect(made).toEqual(Array(times).fill({ amount: 1 })), 5000);
    expect(check.mock.results[0].value).toEqual({ outcome: 'not-applied' });
  });

  test('around idempotent, gives one charge after four attempts', async () => {
    const charge = charges();
    mock(faulty(idempotent(charge), ['network-error', 'lose-response', 503]));
    expect(await pay({ retry: QUICK })).toMatchObject({ attempts: 4, replayed: true });
    expect(charge).toHaveBeenCalledOnce();
    expect(charge.mock.calls[0][0].params.name).toBe('payments');
  });
});

describe('paginated', () => {
  test.each([
    [0, [0]],
    [4, [2, 2]],
    [5, [2, 2, 1]],
  ])('serves %i items in pages of %j', async (length, sizes) => {
    const items = Array.from({ length }, (_, id) => ({ id }));
    mock(paginated(items, { pageSize: 2 }));
    const pages = [];
    for await (const page of api.paginate('orders').pages()) pages.push(page.items);
    expect(pages.map((page) => page.length)).toEqual(sizes);
    expect(pages.flat()).toEqual(items);
  });

  test('refuses a made-up cursor', async () => {
    mock(paginated([1, 2, 3]));
    expect((await failureOf(api.paginate('orders', { from: '2' }).page())).status).toBe(400);
  });
});

test.each([
  ['status', () => problem(200)],
  ['members', () => problem(400, 'Bad')],
  ['resolver', () => idempotent(new Response())],
  ['header', () => idempotent(problem(400), { header: 'a b' })],
  ['faults[1]', () => faulty(problem(400), [503, 'lose-responce'])],
  ['faults[0]', () => faulty(problem(400), [{ landsAfter: -1 }])],
  ['faults', () => faulty(problem(400), 503)],
  ['items', () => paginated({ data: [] })],
  ['pageSize', () => paginated([], { pageSize: 0 })],
])('a bad %s is a TypeError that names it', (name, make) => {
  expect(make).toThrow(TypeError);
  expect(make).toThrow(`${name} must be`);
});
