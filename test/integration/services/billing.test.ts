import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { begin, openPool, usePostgres } from '../../stores/postgres-backend.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { startKeylessApi } from '../../support/keyless-api.js';
import { startApi } from '../../support/reference-api/index.js';

const MAIN = fileURLToPath(new URL('../../../docs/examples/billing/main.js', import.meta.url));
const TENANTS = 200;

const postgres = usePostgres();
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 100_000, interval: 100 });

async function startBilling(settings = {}) {
  const env = {
    ...process.env,
    DATABASE_URL: '',
    PAYMENTS_URL: '',
    WAREHOUSE_URL: '',
    PORT: '0',
    ...settings,
  };
  const child = spawn(process.execPath, [MAIN], { env });
  const closed = once(child, 'close');
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (output[name] += chunk));

  async function terminate(signal: NodeJS.Signals = 'SIGTERM') {
    child.kill(signal);
    const [code] = await closed;
    return { code, stderr: output.stderr };
  }
  onTestFinished(async () => void (await terminate()));

  await Promise.race([once(child.stdout, 'data'), closed]);
  const [url] = output.stdout.match(/http:\S+/) ?? expect.unreachable(output.stderr);
  const invoicesUrl = (tenant: string) => `${url}/tenants/${tenant}/invoices`;
  async function metrics() {
    const lines = (await (await fetch(`${url}/metrics`)).text()).matchAll(/^billing_(\w+) (.*)/gm);
    return Object.fromEntries(Array.from(lines, ([, name, value]) => [name, Number(value)]));
  }
  return {
    terminate,
    metrics,
    invoices: async (tenant: string) => (await fetch(invoicesUrl(tenant))).json(),
    bill: async (tenant: string, invoice: object) =>
      (await fetch(invoicesUrl(tenant), { method: 'POST', body: JSON.stringify(invoice) })).status,
  };
}

/** A database, and two vendors whose ledgers name each tenant by the key that was sent. */
async function setUp(faults = {}) {
  const api = await startApi({ databaseUrl: await postgres.createDatabase() });
  const warehouse = await startKeylessApi({ lagMs: 500 });
  const proxy = await startFaultProxy({ target: api.url, ...faults });
  const warehouseProxy = await startFaultProxy({ target: warehouse.url });
  onTestFinished(() => proxy.close().then(api.close));
  onTestFinished(() => warehouseProxy.close().then(warehouse.close));
  const env = {
    DATABASE_URL: await postgres.createDatabase(),
    PAYMENTS_URL: `${proxy.url}/v1`,
    WAREHOUSE_URL: warehouseProxy.url,
  };
  const pool = openPool(env.DATABASE_URL);

  /** Waits until each of `count` invoices is charged once, and either shipped or refunded once. */
  async function expectBooksToAgree(count: number) {
    const unfinished = `
      select from billing_invoices where status not in ('shipped', 'refunded', 'review')
      union all select from surefetch_outbox where due_at is not null`;
    await eventually(async () => expect((await pool.query(unfinished)).rowCount).toBe(0));
    const { rows: invoices } = await pool.query(`
      select api_key as tenant, invoice.id as reference, amount, status
      from billing_invoices invoice join billing_tenants payer on payer.id = tenant`);
    const namesOf = (rows) => rows.map(({ tenant, reference }) => `${tenant} ${reference}`).sort();
    const namesIn = (wanted: string) => namesOf(invoices.filter(({ status }) => status === wanted));
    const { rows: charges } = await api.db.query('select tenant, reference, amount from payments');
    const { rows: refunds } = await api.db.query('select tenant, reference from refunds');

    expect([invoices.length, charges.length]).toEqual([count, count]);
    expect(charges).toEqual(expect.arrayContaining(invoices.map(({ status: _status, ...charge }) => charge)));
    expect(namesIn('review')).toEqual([]);
    expect(namesOf(warehouse.shipments)).toEqual(namesIn('shipped'));
    expect(namesOf(refunds)).toEqual(namesIn('refunded'));
    return { refunded: refunds.map(({ reference }) => reference).sort() };
  }
  return { env, pool, proxy, warehouseProxy, expectBooksToAgree };
}

test('starts with no set-up, and records shipments, refusals and refunds', async () => {
  const billing = await startBilling();
  expect(await billing.bill('tenant-7', { id: 'too-much', amount: 2_000_000 })).toBe(202);
  expect(await billing.bill('tenant-7', { id: 'too-late', amount: 900, item: 'sold-out' })).toBe(202);

  await eventually(async () => {
    expect(await billing.invoices('tenant-7')).toMatchObject([
      { id: 'first', amount: 1900, status: 'shipped' },
      { id: 'too-late', amount: 900, status: 'refunded', result: expect.any(String) },
      { id: 'too-much', amount: 2_000_000, status: 'declined', result: 'rejected' },
    ]);
    expect(await billing.metrics()).toMatchObject({
      payments_pending: 0,
      payments_parked: 1,
      warehouse_pending: 0,
      warehouse_parked: 1,
    });
  });
  expect((await billing.metrics()).payments_oldest_age_seconds).toBeGreaterThan(0);
  // A look-up that meets four faults in a row is logged, and made again.
  const stderr = expect.stringMatching(/^$|^\w+Error: GET \S+shipments/);
  expect(await billing.terminate()).toEqual({ code: 0, stderr });
});

test('kills neither double nor strand an order, at any step', async () => {
  const { env, proxy, warehouseProxy, expectBooksToAgree } = await setUp();
  const soldOut = [];
  const steps = [
    [proxy, 'POST /v1/payments'],
    [warehouseProxy, 'POST /shipments'],
    [proxy, 'POST /v1/refunds'],
    [warehouseProxy, 'GET /shipments'],
  ] as const;
  for (const each of [proxy, warehouseProxy])
    each.set({ rate: 0.2, faults: ['drop-request', 'drop-response', '429', '503'] });

  for (const [round, [vendor, step]] of [...steps, ...steps].entries()) {
    const billing = await startBilling(env);
    const seen = vendor.log.length;
    for (let n = 1; n <= 10; n++) {
      const invoice = { id: `${round}-${n}`, amount: 100 + n, item: n % 2 ? 'sold-out' : 'lamp' };
      expect(await billing.bill(`tenant-${n}`, invoice)).toBe(202);
      if (n % 2) soldOut.push(invoice.id);
    }
    const isAtStep = ({ method, path }) => `${method} ${path}`.startsWith(step);
    await vi.waitUntil(() => vendor.log.slice(seen).some(isAtStep), { timeout: 60_000, interval: 1 });
    await billing.terminate('SIGKILL');
  }

  await startBilling(env);
  expect(await expectBooksToAgree(TENANTS + 80)).toEqual({ refunded: soldOut.sort() });
}, 300_000);

test('a kill between each callback and the deletion of its entry doubles no later step', async () => {
  const { env, pool, proxy, expectBooksToAgree } = await setUp();
  const billing = await startBilling(env);
  await expectBooksToAgree(TENANTS);
  await pool.query(`
    CREATE FUNCTION keep() RETURNS trigger AS 'BEGIN RAISE ''Kept.''; END' LANGUAGE plpgsql;
    CREATE TRIGGER keep BEFORE DELETE ON surefetch_outbox FOR EACH ROW EXECUTE FUNCTION keep()`);
  for (const item of ['lamp', 'sold-out']) await billing.bill('tenant-1', { id: item, amount: 900, item });
  await eventually(async () => {
    const invoices = await billing.invoices('tenant-1');
    expect(invoices.map(({ status }) => status)).toEqual(['shipped', 'shipped', 'refunded']);
  });
  await billing.terminate('SIGKILL');
  await pool.query('DROP TRIGGER keep ON surefetch_outbox');
  proxy.reset();

  await startBilling(env);
  expect(await expectBooksToAgree(TENANTS + 2)).toEqual({ refunded: ['sold-out'] });
  expect(proxy.log.filter(({ replayed }) => !replayed)).toEqual([]);
  expect(new Set(proxy.log.map(({ path }) => path))).toEqual(new Set(['/v1/payments', '/v1/refunds']));
});

test("charges each invoice once, with its own tenant's key, through a failing network", async () => {
  const { env, proxy, expectBooksToAgree } = await setUp({
    rate: 0.2,
    faults: ['drop-response', '429', '503'],
  });
  const billing = await startBilling(env);
  const invoice = { id: 'second', amount: 4200 };
  const statuses = await Promise.all([1, 2, 3].map(() => billing.bill('tenant-1', invoice)));
  expect(statuses.sort()).toEqual([202, 409, 409]);
  expect(await billing.bill('nobody', invoice)).toBe(404);
  expect(await billing.bill('tenant-1', { id: 'third', amount: -1 })).toBe(400);

  await expectBooksToAgree(TENANTS + 1);
  expect(proxy.log.some(({ replayed }) => replayed)).toBe(true);
});

test('queues no charge for an invoice whose commit fails', async () => {
  const { env, pool, expectBooksToAgree } = await setUp();
  const billing = await startBilling(env);
  await expectBooksToAgree(TENANTS);
  await pool.query('alter table billing_invoices add unique (tenant, amount) deferrable initially deferred');

  expect(await billing.bill('tenant-1', { id: 'same-amount', amount: 1900 })).toBe(500);
  expect(await billing.bill('tenant-1', { id: 'another-amount', amount: 5 })).toBe(202);
  await expectBooksToAgree(TENANTS + 1);
});

test('exits in order on SIGTERM while the server hangs, and the next run charges nobody twice', async () => {
  const { env, pool, proxy, expectBooksToAgree } = await setUp({ rate: 1, faults: ['stall'] });
  const first = await startBilling(env);
  await eventually(() => expect(proxy.log.length).toBeGreaterThanOrEqual(24));
  expect(await first.metrics()).toMatchObject({ payments_pending: TENANTS });

  expect(await first.terminate()).toEqual({ code: 0, stderr: '' });
  const { rows } = await pool.query('select distinct status from billing_invoices');
  expect(rows).toEqual([{ status: 'queued' }]);

  proxy.set({ rate: 0 });
  const hungKeys = new Set(proxy.log.map(({ key }) => key));
  await startBilling(env);
  await expectBooksToAgree(TENANTS);
  const resent = proxy.log.filter(({ fault, replayed }) => !fault && replayed);
  expect(new Set(resent.map(({ key }) => key))).toEqual(hungKeys);
});

test('leaves with a failure if the database hangs too', async () => {
  const { env, pool, proxy } = await setUp({ rate: 1, faults: ['stall'] });
  const billing = await startBilling(env);
  await eventually(() => expect(proxy.log).not.toHaveLength(0));
  const { client } = await begin(pool);
  await client.query('lock table surefetch_outbox');
  expect(await billing.terminate()).toMatchObject({ code: 1 });
});
