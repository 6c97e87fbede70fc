import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { byOffset, createClient, ProblemError } from 'surefetch';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { seedOrders, startApi } from '../../support/reference-api/index.js';

let server: Awaited<ReturnType<typeof startApi>>;
beforeAll(async () => {
  server = await startApi();
  await seedOrders(server.db, { tenant: 'acme', count: 450 });
  await server.db.query(
    `insert into payments (tenant, amount, currency, reference)
     select 'acme', n, 'EUR', n::text from generate_series(1, 250) as n`,
  );
});
afterAll(() => server.close());

const retry = { limit: 20, baseDelay: 1, maxDelay: 2 };
const clientOf = ({ url }) => createClient({ baseUrl: `${url}/v1`, auth: () => 'Bearer acme', retry });
const idsOf = (rows) => rows.map(({ id }) => id);
const stored = async (sql: string) => idsOf((await server.db.query(`select id from ${sql}`)).rows);

/** A client whose second and later pages each meet another fault. */
async function troubledClient() {
  const proxy = await startFaultProxy({ target: server.url });
  onTestFinished(proxy.close);
  proxy.play('pass', 'cut-body', '429', 'pass', 'drop-response', '503', 'pass', 'drop-request');
  return { api: clientOf(proxy), proxy };
}

test.each([false, true])(
  'a filtered keyset list with faults sees each order once (prefetch: %s)',
  async (prefetch) => {
    const { api, proxy } = await troubledClient();
    const orders = await api.paginate('orders', { query: { status: 'paid', limit: 30 }, prefetch }).toArray();
    expect(idsOf(orders)).toEqual(await stored("orders where status = 'paid' order by created_at, id"));
    expect(proxy.log.filter(({ fault }) => fault)).toHaveLength(5);
  },
);

test('an offset list with faults sees each payment once, although the limit is clamped', async () => {
  const { api, proxy } = await troubledClient();
  const payments = await api.paginate('payments', { style: byOffset(), query: { limit: 1000 } }).toArray();
  expect(idsOf(payments)).toEqual(await stored('payments order by arrival'));
  expect(proxy.log.at(-1).path).toBe('/v1/payments?limit=1000&offset=250');
});

test('the offset list with no style names byOffset', async () => {
  await expect(clientOf(server).paginate('payments').toArray()).rejects.toThrow('Set style: byOffset()');
});

test('another process resumes from a saved next', async () => {
  const { items, next } = await clientOf(server)
    .paginate('orders', { query: { limit: 100 } })
    .page();
  const script = fileURLToPath(new URL('resume.js', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [script, `${server.url}/v1`, next]);
  expect([...idsOf(items), ...JSON.parse(stdout)]).toEqual(await stored('orders order by created_at, id'));
});

test("an expired, foreign or malformed cursor is the server's problem", async () => {
  const forgetful = await startApi({ db: server.db, cursorTtl: 0 });
  onTestFinished(forgetful.close);
  const api = clientOf(server);
  const { next } = await api.paginate('orders').page();
  const lists = {
    'expired-cursor': clientOf(forgetful).paginate('orders'),
    'foreign-cursor': api.paginate('orders', { from: next, query: { status: 'paid' } }),
    'malformed-cursor': api.paginate('orders', { from: 'x' }),
  };
  for (const [type, list] of Object.entries(lists)) {
    const error = await failureOf(list.toArray());
    expect(error).toBeInstanceOf(ProblemError);
    expect(error.type).toContain(type);
  }
});
