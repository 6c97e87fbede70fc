// Starts whatever the environment does not name: PostgreSQL, and a payments API that fails on purpose.
import { startApi } from '../../../test/reference-api/index.js';
import { startFaultProxy } from '../../../test/support/fault-proxy.js';
import { startPostgres } from '../../../test/support/services.js';

/** Entries belong to their base URL, so a database that outlives this run needs the same one in the next. */
const LASTING_PORT = 8402;

export async function startStandIns({ DATABASE_URL, PAYMENTS_URL }) {
  const postgres = DATABASE_URL ? undefined : await startPostgres({ detached: true });
  const api = PAYMENTS_URL ? undefined : await startApi({ databaseUrl: await postgres?.createDatabase() });
  const faults = ['drop-request', 'drop-response', 'cut-body', '429', '503'];
  const port = DATABASE_URL ? LASTING_PORT : 0;
  const proxy = api && (await startFaultProxy({ target: api.url, port, rate: 0.2, faults }));
  return {
    databaseUrl: DATABASE_URL || postgres.url,
    paymentsUrl: PAYMENTS_URL || `${proxy.url}/v1`,
    async stop() {
      await proxy?.close();
      await api?.close();
      await postgres?.stop();
    },
  };
}
