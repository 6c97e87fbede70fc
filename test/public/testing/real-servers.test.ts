import { createClient } from 'surefetch';
import { checkIdempotency } from 'surefetch/testing';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startExpressServer } from '../../support/express-server.js';
import { startApi } from '../../support/reference-api/index.js';

const PASS = { replays: true, rejectsMismatch: true, serialisesConcurrent: true };
const json = { amount: 100, currency: 'EUR', reference: 'one' };
const otherJson = { ...json, reference: 'other' };

let server: Awaited<ReturnType<typeof startApi>>;
beforeAll(async () => {
  server = await startApi();
});
afterAll(() => server.close());

async function checkReferenceApi(tenant: string, idempotency) {
  const api = createClient({ baseUrl: `${server.url}/v1`, auth: () => `Bearer ${tenant}`, idempotency });
  const report = await checkIdempotency(api, 'payments', { json, otherJson });
  const { rows } = await server.db.query('select count(*)::int from payments where tenant = $1', [tenant]);
  return { report, payments: rows[0].count };
}

test.each([
  ['header', true],
  ['slots', { reserve: 'payment-slots' }],
])('passes the reference API by its %s, at the cost of three payments', async (tenant, idempotency) => {
  expect(await checkReferenceApi(tenant, idempotency)).toEqual({ report: PASS, payments: 3 });
});

test('fails the reference API under a header that it does not read', async () => {
  expect(await checkReferenceApi('deaf', { header: 'X-Request-Id' })).toEqual({
    report: { replays: false, rejectsMismatch: false, serialisesConcurrent: false },
    payments: 9,
  });
});

test.each([0, 20])('passes express-idempotency with a handler of %i ms', async (delay) => {
  const { url, applied, close } = await startExpressServer({ delay });
  onTestFinished(close);
  expect(await checkIdempotency(createClient({ baseUrl: url }), 'payments', { json, otherJson })).toEqual(
    PASS,
  );
  expect(applied).toHaveLength(3);
});
