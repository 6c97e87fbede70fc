import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startApi } from '../reference-api/index.js';
import { begin, openPool, usePostgres } from '../stores/postgres-backend.js';
import { startFaultProxy } from '../support/fault-proxy.js';

const MAIN = fileURLToPath(new URL('../../docs/examples/billing/main.js', import.meta.url));
const TENANTS = 200;

const postgres = usePostgres();
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

async function startBilling(settings = {}) {
  const env = { ...process.env, DATABASE_URL: '', PAYMENTS_URL: '', PORT: '0', ...settings };
  const child = spawn(process.execPath, [MAIN], { env });
  const closed = once(child, 'close');
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (output[name] += chunk));

  async function terminate() {
    child.kill('SIGTERM');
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
    drained: () => eventually(async () => expect(await metrics()).toMatchObject({ charges_pending: 0 })),
    invoices: async (tenant: string) => (await fetch(invoicesUrl(tenant))).json(),
    bill: async (tenant: string, invoice: object) =>
      (await fetch(invoicesUrl(tenant), { method: 'POST', body: JSON.stringify(invoice) })).status,
  };
}

/** A database, and a payments API whose ledger names each payer by the key that was sent. */
async function setUp(faults = {}) {
  const api = await startApi({ databaseUrl: await postgres.createDatabase() });
  const proxy = await startFaultProxy({ target: api.url, ...faults });
  onTestFinished(() => proxy.close().then(api.close));
  const env = { DATABASE_URL: await postgres.createDatabase(), PAYMENTS_URL: `${proxy.url}/v1` };
  const pool = openPool(env.DATABASE_URL);

  async function expectBooksToAgree(count: number) {
    const { rows: paid } = await pool.query(`
      select result as id, api_key as tenant, invoice.id as reference, amount
      from billing_invoices invoice join billing_tenants payer on payer.id = tenant
      where status = 'paid' order by result`);
    const { rows: charged } = await api.db.query(
      'select id, tenant, reference, amount from payments order by id::text',
    );
    expect(charged).toHaveLength(count);
    expect(paid).toEqual(charged);
  }
  return { env, pool, proxy, expectBooksToAgree };
}

test('starts with no set-up, and records payments and refusals', async () => {
  const billing = await startBilling();
  expect(await billing.bill('tenant-7', { id: 'too-much', amount: 2_000_000 })).toBe(202);
  await billing.drained();

  await eventually(async () =>
    expect(await billing.invoices('tenant-7')).toEqual([
      { id: 'first', amount: 1900, status: 'paid', result: expect.any(String) },
      { id: 'too-much', amount: 2_000_000, status: 'declined', result: 'rejected' },
    ]),
  );
  const metrics = await billing.metrics();
  expect(metrics).toMatchObject({ charges_pending: 0, charges_parked: 1 });
  expect(metrics.oldest_charge_age_seconds).toBeGreaterThan(0);
  expect(await billing.terminate()).toEqual({ code: 0, stderr: '' });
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

  await billing.drained();
  await expectBooksToAgree(TENANTS + 1);
  expect(proxy.log.some(({ replayed }) => replayed)).toBe(true);
});

test('queues no charge for an invoice whose commit fails', async () => {
  const { env, pool, expectBooksToAgree } = await setUp();
  const billing = await startBilling(env);
  await billing.drained();
  await pool.query('alter table billing_invoices add unique (tenant, amount) deferrable initially deferred');

  expect(await billing.bill('tenant-1', { id: 'same-amount', amount: 1900 })).toBe(500);
  expect(await billing.bill('tenant-1', { id: 'another-amount', amount: 5 })).toBe(202);
  await billing.drained();
  await expectBooksToAgree(TENANTS + 1);
});

test('exits within 5 seconds of SIGTERM while the server hangs, and the next run charges nobody twice', async () => {
  const { env, pool, proxy, expectBooksToAgree } = await setUp({ rate: 1, faults: ['stall'] });
  const first = await startBilling(env);
  await eventually(() => expect(proxy.log.length).toBeGreaterThanOrEqual(24));
  expect(await first.metrics()).toMatchObject({ charges_pending: TENANTS });

  const signalledAt = performance.now();
  expect(await first.terminate()).toEqual({ code: 0, stderr: '' });
  expect(performance.now() - signalledAt).toBeLessThan(5000);
  const { rows } = await pool.query('select distinct status from billing_invoices');
  expect(rows).toEqual([{ status: 'queued' }]);

  proxy.set({ rate: 0 });
  const hungKeys = new Set(proxy.log.map(({ key }) => key));
  await (await startBilling(env)).drained();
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
