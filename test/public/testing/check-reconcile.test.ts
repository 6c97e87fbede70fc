import { createClient } from 'surefetch';
import { checkReconcile } from 'surefetch/testing';
import { expect, test } from 'vitest';
import { fakeFetch, runOut, socketError, useFakeClock } from '../../support/fakes.js';
import { BASE_URL, reply } from '../../support/mock-api.js';

useFakeClock();

const PAYLOADS = { json: { reference: 'mine' }, otherJson: { reference: 'other' } };

const firstRow = (rows) => rows[0];
const matchingRow = (rows, reference) => rows.find((row) => row.reference === reference);

/** Runs `checkReconcile` with a check that searches by reference, and lets `pick` choose the row. */
async function run(pick, { lagMs = 0, filters = true, within = 1000 } = {}) {
  const rows = [];
  const { fetch } = fakeFetch(({ method, url, text }) => {
    if (method === 'POST') {
      rows.push({ ...JSON.parse(text), at: Date.now() });
      return new Response('Created', { status: 201 });
    }
    const isWanted = ({ reference }) => !filters || reference === url.searchParams.get('reference');
    return Response.json(rows.filter((row) => isWanted(row) && Date.now() >= row.at + lagMs));
  });
  async function check({ body: { reference }, signal }) {
    const found = pick(await api.get('payments', { query: { reference }, signal }), reference);
    return found ? { outcome: 'applied', data: found } : { outcome: 'not-applied' };
  }
  const api = createClient({ baseUrl: BASE_URL, fetch, reconcile: { within, check } });
  const { result, tookMs } = await runOut(checkReconcile(api, 'payments', PAYLOADS));
  return { report: result, tookMs, written: rows.map(({ reference }) => reference) };
}

test.each([true, false])(
  'passes a check that compares the reference (server filters: %s)',
  async (filters) => {
    const { report, written } = await run(matchingRow, { filters });
    expect(report).toEqual({ findsOwnWrite: true, ignoresOtherWrites: true, lagMs: 0 });
    expect(written).toEqual(['other', 'mine']);
  },
);

test.each([0, 500])(
  'catches a check that takes the first row from a server that ignores the filter and lags by %i ms',
  async (lagMs) => {
    expect((await run(firstRow, { lagMs, filters: false })).report.ignoresOtherWrites).toBe(false);
    expect((await run(firstRow, { lagMs })).report.ignoresOtherWrites).toBe(true);
  },
);

test.each([400, 2500])('measures a lag of %i ms, whether or not within covers it', async (lagMs) => {
  const { report } = await run(matchingRow, { lagMs });
  expect(report.findsOwnWrite).toBe(true);
  expect(report.lagMs).toBeGreaterThanOrEqual(lagMs);
  expect(report.lagMs).toBeLessThanOrEqual(lagMs * 1.1);
});

test.each([
  ['finds nothing', () => undefined],
  ['throws', (rows) => rows.data.at(0)],
])('gives up on a check that %s', async (_, pick) => {
  const { report, tookMs } = await run(pick);
  expect(report).toEqual({ findsOwnWrite: false, ignoresOtherWrites: true, lagMs: undefined });
  expect(tookMs).toBeLessThan(7000);
});

test('throws the error of a write that fails, whatever the check would say', async () => {
  const reconcile = { check: () => ({ outcome: 'applied' }) };
  const api = createClient({
    baseUrl: BASE_URL,
    fetch: fakeFetch(socketError('ECONNRESET')).fetch,
    reconcile,
  });
  const { result } = await runOut(checkReconcile(api, 'payments', PAYLOADS));
  expect(result).toMatchObject({ name: 'NetworkError', outcome: 'unknown' });
});

test('rejects a client with no check, and equal payloads, with nothing sent', async () => {
  const { fetch, seen } = fakeFetch(reply(201));
  const api = createClient({ baseUrl: BASE_URL, fetch });
  await expect(checkReconcile(api, 'payments', PAYLOADS)).rejects.toThrow(/^api must have a reconcile/);
  const checking = api.extend({ reconcile: { check() {} } });
  await expect(checkReconcile(checking, 'payments', { json: 1, otherJson: 1 })).rejects.toThrow(/^json and/);
  expect(seen).toEqual([]);
});
