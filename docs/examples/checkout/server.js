// Serves the checkout and the reference API, behind a proxy that breaks payments on purpose.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { serve } from '@hono/node-server';
import { build } from 'esbuild';
import { Hono } from 'hono';
import { proxy as forward } from 'hono/proxy';
import { FAULTS, startFaultProxy } from '../../../test/support/fault-proxy.js';
import { openDatabase, seedOrders, startApi } from '../../../test/support/reference-api/index.js';

const pathOf = (name) => fileURLToPath(new URL(name, import.meta.url));
// A browser keeps what is queued by the page's address, so that has to be the same after a restart.
const { PORT = 4280, DATA_DIR = pathOf('../../../node_modules/.cache/checkout') } = process.env;

/** The proxy's log of each order's payments, by reference. */
const requests = new Map();

/** Plays each fault that the page has switched on, once for an order. */
function pick({ headers, body }, entry) {
  if (entry.method !== 'POST') return undefined;
  const reference = /"reference":"(.*?)"/.exec(body)?.[1];
  const earlier = requests.get(reference) ?? [];
  requests.set(reference, [...earlier, entry]);
  const wanted = FAULTS.filter((fault) => headers['x-faults']?.includes(fault));
  return wanted.find((fault) => !earlier.some((request) => request.fault === fault));
}

const { outputFiles } = await build({
  entryPoints: [pathOf('app.js')],
  bundle: true,
  format: 'esm',
  write: false,
});

const site = new Hono()
  .get('/', async (c) => c.html(await readFile(pathOf('index.html'), 'utf8')))
  .get('/style.css', async (c) =>
    c.body(await readFile(pathOf('style.css')), 200, { 'content-type': 'text/css' }),
  )
  .get('/app.js', (c) => c.body(outputFiles[0].text, 200, { 'content-type': 'text/javascript' }))
  .all('/v1/*', async (c) => forward((await backend).url + c.req.path + new URL(c.req.url).search, c.req))
  .get('/ledger/:reference', async (c) => {
    const reference = c.req.param('reference');
    const { db } = await backend;
    const { rows } = await db.query('select count(*) from payments where reference = $1', [reference]);
    return c.json({ charges: rows[0].count, requests: requests.get(reference) ?? [] });
  });

async function startBackend(port) {
  // Only one server can hold a port, so no two open the same folder.
  const db = await openDatabase(undefined, `${DATA_DIR}/${port}`);
  const { rows } = await db.query('select from orders limit 1');
  if (rows.length === 0) await seedOrders(db, { tenant: 'shopper', count: 23 });
  return startApi({ db });
}

const inner = serve({ fetch: site.fetch, hostname: '127.0.0.1', port: 0 });
await once(inner, 'listening');
const target = `http://127.0.0.1:${inner.address().port}`;
const { url } = await startFaultProxy({ target, port: Number(PORT), pick, retryAfter: 1 });
const backend = startBackend(new URL(url).port);
await backend;
console.log(`The checkout is at ${url}/ until you press Ctrl+C.`);
