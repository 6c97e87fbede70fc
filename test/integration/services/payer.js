// A process that pays when its parent says so. See `spawnPayer`.
import { createClient, memoryStore } from 'surefetch';

const { baseUrl, tenant, sqliteFile, postgresUrl } = JSON.parse(process.argv[2]);

async function openStore() {
  if (sqliteFile) {
    const [{ default: Database }, { sqliteStore }] = await Promise.all([
      import('libsql'),
      import('surefetch/sqlite'),
    ]);
    return sqliteStore(new Database(sqliteFile));
  }
  if (postgresUrl) {
    const [{ default: pg }, { postgresStore }] = await Promise.all([
      import('pg'),
      import('surefetch/postgres'),
    ]);
    return postgresStore(new pg.Pool({ connectionString: postgresUrl }));
  }
  return memoryStore();
}

const api = createClient({
  baseUrl,
  headers: { authorization: `Bearer ${tenant}` },
  idempotency: true,
  store: await openStore(),
  retry: { limit: 1000, baseDelay: 10, maxDelay: 100 },
});

/** Reports each point that the payment passes, and goes no further than `stopAt`. */
async function pay({ reference, options, stopAt }) {
  async function pass(point, facts) {
    process.send({ point, ...facts });
    if (point === stopAt) await new Promise(() => {});
  }
  const found = options.intent && (await api.intents.get(options.intent))?.state;
  await pass('start');
  const { data, replayed } = await api.request('POST', 'payments', {
    ...options,
    json: { amount: 500, currency: 'EUR', reference },
    onRetry: ({ error }) => process.send({ point: 'retry', status: error.status }),
    async fetch(request, init) {
      await pass('send');
      const response = await fetch(request, init);
      await pass('answer');
      return response;
    },
  });
  await pass('end', { id: data.id, replayed, found });
}

process.on('message', pay).on('disconnect', () => process.exit());
process.send({ point: 'ready' });
