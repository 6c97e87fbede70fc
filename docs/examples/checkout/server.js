// Serves the checkout, and behind it the reference API on another origin, through a proxy that breaks
// requests on purpose. PORT chooses the page's port.
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { serve } from '@hono/node-server';
import { build } from 'esbuild';
import { Hono } from 'hono';
import { seedOrders, startApi } from '../../../test/reference-api/index.js';
import { startFaultProxy } from '../../../test/support/fault-proxy.js';

const TENANT = 'shop';
const pathOf = (name) => fileURLToPath(new URL(name, import.meta.url));

const api = await startApi({ cors: { origin: '*' } });
await seedOrders(api.db, { tenant: TENANT, count: 23 });
const proxy = await startFaultProxy({ target: api.url, retryAfter: 1 });

const { outputFiles } = await build({
  entryPoints: [pathOf('app.js')],
  bundle: true,
  format: 'esm',
  write: false,
  define: { API_URL: JSON.stringify(`${proxy.url}/v1`), TENANT: JSON.stringify(TENANT) },
});

const app = new Hono()
  .get('/', async (c) => c.html(await readFile(pathOf('index.html'), 'utf8')))
  .get('/style.css', async (c) =>
    c.body(await readFile(pathOf('style.css')), 200, { 'content-type': 'text/css' }),
  )
  .get('/app.js', (c) => c.body(outputFiles[0].text, 200, { 'content-type': 'text/javascript' }))
  // The rest is for the switches, and for showing what really happened.
  .put('/faults', async (c) => {
    const faults = await c.req.json();
    proxy.reset();
    proxy.play(...faults);
    return c.body(null, 204);
  })
  .get('/ledger/:reference', async (c) => {
    const { rows } = await api.db.query('select count(*) from payments where reference = $1', [
      c.req.param('reference'),
    ]);
    return c.json({
      charges: rows[0].count,
      posts: proxy.log.filter(({ method }) => method === 'POST').length,
    });
  });

serve({ fetch: app.fetch, hostname: '127.0.0.1', port: Number(process.env.PORT ?? 0) }, ({ port }) => {
  console.log(`The checkout is at http://127.0.0.1:${port}/ until you press Ctrl+C.`);
});
