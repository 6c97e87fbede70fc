// Starts PostgreSQL and two vendors that fail on purpose, unless environment variables give their URLs.

import { startFaultProxy } from '../../../test/support/fault-proxy.js';
import { startKeylessApi } from '../../../test/support/keyless-api.js';
import { startApi } from '../../../test/support/reference-api/index.js';
import { startPostgres } from '../../../test/support/services.js';

const FAULTS = ['drop-request', 'drop-response', 'cut-body', '429', '503'];

export async function startStandIns({ DATABASE_URL, PAYMENTS_URL, WAREHOUSE_URL }) {
  const postgres = DATABASE_URL ? undefined : await startPostgres({ detached: true });
  const servers = [];

  /** Entries belong to a base URL. So if the database outlives this run, the next run needs the same port. */
  async function behindFaults(api, lastingPort) {
    const port = DATABASE_URL ? lastingPort : 0;
    const proxy = await startFaultProxy({ target: api.url, port, rate: 0.2, faults: FAULTS });
    servers.push(proxy, api);
    return `${proxy.url}/v1`;
  }
  const startPayments = async () => startApi({ databaseUrl: await postgres?.createDatabase() });

  return {
    databaseUrl: DATABASE_URL || postgres.url,
    urls: {
      paymentsUrl: PAYMENTS_URL || (await behindFaults(await startPayments(), 8402)),
      warehouseUrl: WAREHOUSE_URL || (await behindFaults(await startKeylessApi({ lagMs: 500 }), 8403)),
    },
    async stop() {
      for (const server of servers) await server.close();
      await postgres?.stop();
    },
  };
}
