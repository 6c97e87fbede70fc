import { createHash, randomBytes, randomUUID } from 'node:crypto';
import openapiTS, { astToString } from 'openapi-typescript';
import { afterAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { createGate, seedOrders, startApi } from './index.js';

const api = await startApi();
afterAll(api.close);

let tenant: string;
beforeEach(() => {
  tenant = randomUUID();
  for (const name of ['beforeCommit', 'afterCommit'] as const) delete api.hooks[name];
});

const payment = { amount: 500, currency: 'EUR', reference: 'invoice-1' };

type Options = { json?: unknown; form?: FormData; key?: string; as?: string; url?: string };

async function call(path: string, { json, form, key, as = tenant, url = api.url }: Options = {}) {
  const headers = new Headers(as ? { authorization: `Bearer ${as}` } : {});
  if (json) headers.set('content-type', 'application/json');
  if (key) headers.set('idempotency-key', key);
  const body = form ?? (json ? JSON.stringify(json) : null);
  const response = await fetch(url + path, { method: body ? 'POST' : 'GET', headers, body });
  const replayed = response.headers.get('idempotent-replayed') === 'true';
  return { status: response.status, replayed, headers: response.headers, body: await response.json() };
}

const pay = (options?: Options) => call('/v1/payments', { json: payment, ...options });

const problem = (status: number, name: string) => ({
  status,
  body: { status, type: `https://api.example.com/problems/${name}` },
});

async function charges() {
  return (await api.db.query('select count(*) from payments where tenant = $1', [tenant])).rows[0].count;
}

async function startVariant(options: Parameters<typeof startApi>[0]) {
  const variant = await startApi({ ...options, db: api.db });
  onTestFinished(variant.close);
  return variant;
}

describe('payments', () => {
  test('charges each time without a key', async () => {
    await pay();
    expect(await pay()).toMatchObject({ status: 201, replayed: false, body: payment });
    expect(await charges()).toBe(2);
  });

  test('replays a key, quoted or bare, for its own tenant and payload only', async () => {
    const first = await pay({ key: '"k"' });
    expect(await pay({ key: 'k' })).toMatchObject({ status: 201, replayed: true, body: first.body });
    expect(await pay({ key: 'k', json: { ...payment, amount: 1 } })).toMatchObject(
      problem(422, 'idempotency-key-reused'),
    );
    expect(await pay({ key: 'k', as: randomUUID() })).toMatchObject({ status: 201, replayed: false });
    expect(await charges()).toBe(1);
  });

  test('runs an expired key again', async () => {
    const { url } = await startVariant({ retention: 0 });
    await pay({ key: 'k', url });
    const second = await pay({ key: 'k' });
    expect(await pay({ key: 'k' })).toMatchObject({ replayed: true, body: second.body });
    expect(await charges()).toBe(2);
  });

  test('stores a refusal for lack of credit', async () => {
    const json = { ...payment, amount: 1_000_001 };
    expect(await pay({ key: 'k', json })).toMatchObject(problem(402, 'out-of-credit'));
    expect(await pay({ key: 'k', json })).toMatchObject({ replayed: true, body: { balance: 1_000_000 } });
    expect(await charges()).toBe(0);
  });

  test('points at invalid fields and leaves the key unused', async () => {
    const refused = await pay({ key: 'k', json: { amount: 1.5, currency: 'XXX', reference: 'r' } });
    expect(refused).toMatchObject(problem(422, 'validation'));
    expect(refused.headers.get('content-type')).toBe('application/problem+json');
    expect(refused.body.errors).toMatchObject([{ pointer: '#/amount' }, { pointer: '#/currency' }]);
    expect(await pay({ key: 'k' })).toMatchObject({ status: 201, replayed: false });
  });

  test('answers other mistakes with problems', async () => {
    expect(await pay({ as: '' })).toMatchObject(problem(401, 'unauthorized'));
    expect(await pay({ key: '""' })).toMatchObject(problem(400, 'malformed-idempotency-key'));
    expect(await pay({ json: null, form: new FormData() })).toMatchObject(
      problem(415, 'unsupported-media-type'),
    );
    expect(await call('/v1/nothing')).toMatchObject(problem(404, 'not-found'));
  });

  test('applies a slot once, for the tenant that reserved it, whatever the retention', async () => {
    const { url } = await startVariant({ retention: 0 });
    const slot = (await call('/v1/payment-slots', { json: {} })).headers.get('location') ?? '';
    const first = await call(slot, { json: payment, url });
    expect(await call(slot, { json: payment, url })).toMatchObject({ replayed: true, body: first.body });
    expect((await call(slot, { json: payment, as: 'other' })).status).toBe(404);
    expect((await call(`/v1/payment-slots/${randomUUID()}`, { json: payment })).status).toBe(404);
    expect(await charges()).toBe(1);
  });

  test('finds the payments that have a reference', async () => {
    for (const reference of ['a', 'b', 'a']) await pay({ json: { ...payment, reference } });
    const { body } = await call('/v1/payments?reference=b');
    expect(body).toMatchObject({ data: [{ reference: 'b' }], total: 1 });
  });

  test('lists by offset and clamps the limit', async () => {
    await api.db.query(
      `insert into payments (tenant, amount, currency, reference)
       select $1, n, 'EUR', 'r' from generate_series(1, 120) as n`,
      [tenant],
    );
    const { body } = await call('/v1/payments?offset=5&limit=500');
    expect([body.total, body.data.length, body.data[0].amount]).toEqual([120, 100, 6]);
  });
});

test('stores a 10 MB receipt once, in sequence with payments', async () => {
  const bytes = randomBytes(10 * 1024 * 1024);
  const form = new FormData();
  form.set('reference', 'receipt');
  form.set('file', new Blob([bytes]), 'scan.pdf');
  const sha256 = createHash('sha256').update(bytes).digest('hex');

  await pay();
  const first = await call('/v1/receipts', { form, key: 'k' });
  expect(first.body).toMatchObject({ file_name: 'scan.pdf', size: bytes.length, sha256 });
  expect(await call('/v1/receipts', { form, key: 'k' })).toMatchObject({ replayed: true, body: first.body });
  await pay();

  const { rows } = await api.db.query(
    `select reference, arrival from payments where tenant = $1
     union all select reference, arrival from receipts where tenant = $1 order by arrival`,
    [tenant],
  );
  expect(rows.map((row) => row.reference)).toEqual(['invoice-1', 'receipt', 'invoice-1']);
});

describe('orders', () => {
  test.each([
    ['limit=500', 1000, 10],
    ['limit=9&status=paid', 250, 28],
  ])('walks tied timestamps with %s, seeing each order once', async (query, count, pages) => {
    await seedOrders(api.db, { tenant, count: 1000 });
    const seen: string[][] = [];
    let cursor = '';
    do {
      const { body } = await call(`/v1/orders?${query}${cursor && `&cursor=${cursor}`}`);
      seen.push(body.data.map((order: { id: string }) => order.id));
      cursor = body.next_cursor;
    } while (cursor);
    expect([seen.flat().length, new Set(seen.flat()).size, seen.length]).toEqual([count, count, pages]);
  });

  test('tells malformed, foreign and expired cursors apart', async () => {
    await seedOrders(api.db, { tenant, count: 30 });
    const { url } = await startVariant({ cursorTtl: 0 });
    const next = `/v1/orders?cursor=${(await call('/v1/orders')).body.next_cursor}`;
    const stale = `/v1/orders?cursor=${(await call('/v1/orders', { url })).body.next_cursor}`;

    expect(await call(next.replace('=e', '=f'))).toMatchObject(problem(400, 'malformed-cursor'));
    expect(await call(`${next}&status=paid`)).toMatchObject(problem(400, 'foreign-cursor'));
    expect(await call(next, { as: 'other' })).toMatchObject(problem(400, 'foreign-cursor'));
    expect(await call(stale)).toMatchObject(problem(400, 'expired-cursor'));
  });

  test('shows an order to its own tenant only', async () => {
    await seedOrders(api.db, { tenant, count: 1 });
    const [order] = (await call('/v1/orders')).body.data;
    expect((await call(`/v1/orders/${order.id}`)).body).toEqual(order);
    expect((await call(`/v1/orders/${order.id}`, { as: 'other' })).status).toBe(404);
    expect((await call('/v1/orders/nonsense')).status).toBe(404);
  });
});

describe('hooks', () => {
  test.each([
    ['beforeCommit', false],
    ['afterCommit', true],
  ] as const)('a failure at %s leaves one charge after a resend', async (name, replayed) => {
    api.hooks[name] = () => Promise.reject(new Error('Crash'));
    expect(await pay({ key: 'k' })).toMatchObject(problem(500, 'internal'));
    delete api.hooks[name];
    expect(await pay({ key: 'k' })).toMatchObject({ status: 201, replayed });
    expect(await charges()).toBe(1);
  });

  test('closing rolls back a write that is still held', async () => {
    const gate = createGate();
    const { url, close } = await startVariant({ hooks: { beforeCommit: gate.hook } });
    const held = Promise.allSettled([pay({ key: 'k', url })]);
    expect(await gate.reached).toEqual({ path: '/v1/payments', tenant, key: 'k', reference: 'invoice-1' });
    await close();
    await held;
    expect(await charges()).toBe(0);
  });
});

test('sends CORS headers only when asked to', async () => {
  const origin = 'http://shop.test';
  const { url } = await startVariant({ cors: { origin, allowHeaders: ['Authorization'] } });
  const preflight = { method: 'OPTIONS', headers: { origin, 'access-control-request-method': 'POST' } };

  const { headers } = await fetch(`${url}/v1/payments`, preflight);
  expect(headers.get('access-control-allow-origin')).toBe(origin);
  expect(headers.get('access-control-allow-headers')).toBe('Authorization');
  expect((await pay({ url, as: '' })).headers.get('access-control-expose-headers')).toContain('Replayed');
  expect((await fetch(`${api.url}/v1/payments`, preflight)).headers.has('access-control-allow-origin')).toBe(
    false,
  );
});

test('has a spec that openapi-typescript accepts', async () => {
  const types = astToString(await openapiTS(new URL('openapi.json', import.meta.url)));
  expect(types).toContain('next_cursor: string | null');
});
