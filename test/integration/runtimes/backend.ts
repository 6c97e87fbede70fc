import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { startApi } from '../../support/reference-api/index.js';

/** Runs the reference API for a test file. The result gives one test a tenant and a fault proxy. */
export function useBackend(settings = {}) {
  let api: Awaited<ReturnType<typeof startApi>>;
  beforeAll(async () => {
    api = await startApi(settings);
  });
  afterAll(() => api?.close());

  return async () => {
    const proxy = await startFaultProxy({ target: api.url });
    onTestFinished(proxy.close);
    const tenant = randomUUID();
    return {
      db: api.db,
      proxy,
      tenant,
      options: { baseUrl: `${proxy.url}/v1`, scope: tenant },
      applied: () => appliedIn(api.db, proxy, tenant),
    };
  };
}

/** The references of a tenant's payments and receipts in the database, in order of arrival. */
export async function appliedIn(db, proxy, tenant: string) {
  await proxy.idle();
  const { rows } = await db.query(
    `select reference, arrival from payments where tenant = $1
     union all select reference, arrival from receipts where tenant = $1 order by arrival`,
    [tenant],
  );
  return rows.map(({ reference }) => reference);
}
