// A billing service for 200 tenants. docs/recipes/billing.md describes it.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { serve } from '@hono/node-server';
import pg from 'pg';
import { createBilling } from './billing.js';
import { createRoutes } from './routes.js';
import { startStandIns } from './stand-ins.js';

/** The time limits at shutdown: for the requests in flight, and for the whole shutdown. */
const GRACE_MS = 2500;
const SHUTDOWN_MS = 4500;

const signalled = new Promise((resolve) => {
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, resolve);
});
// A hanging database would block the shutdown. Exiting at once loses nothing, because leases expire.
signalled.then(() => setTimeout(() => process.exit(1), SHUTDOWN_MS).unref());

const standIns = await startStandIns(process.env);
const pool = new pg.Pool({ connectionString: standIns.databaseUrl });
const { outboxes, bill } = createBilling({ pool, ...standIns.urls });
await pool.query(await readFile(new URL('schema.sql', import.meta.url), 'utf8'));

// Each tenant starts with one invoice. A second run on the same database does not charge them again.
const { rows: tenants } = await pool.query('SELECT id FROM billing_tenants');
await Promise.all(tenants.map(({ id }) => bill(id, { id: 'first', amount: 1900, item: 'book' })));

for (const outbox of Object.values(outboxes)) outbox.start();
const { fetch } = createRoutes({ pool, outboxes, bill });
const port = Number(process.env.PORT ?? 0);
// Hono would otherwise replace the global Request and Response.
const server = serve({ fetch, hostname: '127.0.0.1', port, overrideGlobalObjects: false });
await once(server, 'listening');

const url = `http://127.0.0.1:${server.address().port}`;
console.log(`Billing ${tenants.length} tenants at ${url} until you press Ctrl+C. Try:

  curl ${url}/metrics
  curl ${url}/tenants/tenant-7/invoices -d '{"id":"second","amount":4200,"item":"lamp"}'
  curl ${url}/tenants/tenant-7/invoices -d '{"id":"third","amount":900,"item":"sold-out"}'
  curl ${url}/tenants/tenant-7/invoices
`);

await signalled;
server.close();
// An aborted request stays queued, and the next worker resends or checks it.
const signal = AbortSignal.timeout(GRACE_MS);
await Promise.all(Object.values(outboxes).map((outbox) => outbox.stop({ signal })));
server.closeAllConnections();
await pool.end();
await standIns.stop();
console.log('Stopped.');
