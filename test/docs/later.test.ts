import { PGlite } from '@electric-sql/pglite';
import { http } from 'msw';
import { faulty, idempotent } from 'surefetch/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { useMockApi } from '../support/mock-api.js';
import { blocksOf, run } from './printed-code.js';

const BASE_URL = 'https://api.example.com/v1';
const { server } = useMockApi();

test("the guide's server sends an invoice with the id of a customer whose response was lost", async () => {
  const invoices = [];
  const createCustomer = idempotent(() => Response.json({ id: 'c_1' }, { status: 201 }));
  server.use(
    http.post(`${BASE_URL}/customers`, faulty(createCustomer, ['lose-response'])),
    http.post(`${BASE_URL}/invoices`, async ({ request }) => {
      invoices.push(await request.json());
      return Response.json({ id: 'i_1' }, { status: 201 });
    }),
  );
  const pool = new PGlite();
  vi.stubGlobal('pool', pool);
  onTestFinished(() => void vi.unstubAllGlobals());
  const [onServer] = await blocksOf('docs/guide/later.md');
  await pool.query(onServer.match(/CREATE TABLE.*/)[0]);

  const { outbox } = await run(
    "import { createClient, memoryStore } from 'surefetch';",
    `const api = createClient({ baseUrl: '${BASE_URL}', idempotency: { retention: 3600_000 },`,
    "  store: memoryStore(), scope: 'acme', retry: { baseDelay: 1 } });",
    onServer,
    'export { outbox };',
  );
  onTestFinished(async () => {
    await outbox.stop();
    await pool.close();
  });

  await vi.waitFor(async () => expect(await outbox.list()).toEqual([]), { timeout: 10_000 });
  expect(invoices).toEqual([{ customer: 'c_1', amount: 500 }]);
}, 60_000);
