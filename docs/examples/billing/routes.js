// The service's own HTTP API. It has no sign-in, and so listens only on loopback.
import { Hono } from 'hono';
import { z } from 'zod';

const Name = z.string().regex(/^[\w-]{1,64}$/);
const Invoice = z.object({ id: Name, amount: z.int32().positive(), item: Name.default('book') });
const FOREIGN_KEY_VIOLATION = '23503';

export function createRoutes({ pool, outboxes, bill }) {
  return new Hono()
    .post('/tenants/:tenant/invoices', async (c) => {
      const invoice = Invoice.safeParse(await c.req.json().catch(() => undefined));
      if (!invoice.success) return c.text(`${z.prettifyError(invoice.error)}\n`, 400);
      try {
        const isNew = await bill(c.req.param('tenant'), invoice.data);
        return isNew ? c.text('Queued.\n', 202) : c.text('There is an invoice with that id.\n', 409);
      } catch (error) {
        if (error.code === FOREIGN_KEY_VIOLATION) return c.text('There is no such tenant.\n', 404);
        throw error;
      }
    })
    .get('/tenants/:tenant/invoices', async (c) => {
      const { rows } = await pool.query(
        'SELECT id, amount, status, result FROM billing_invoices WHERE tenant = $1 ORDER BY id',
        [c.req.param('tenant')],
      );
      return c.json(rows);
    })
    .get('/metrics', async (c) =>
      c.text((await Promise.all(Object.entries(outboxes).map(metricsOf))).join('')),
    );
}

/** In the text format of Prometheus. */
async function metricsOf([vendor, outbox]) {
  const { pending, parked, oldestAddedAt } = await outbox.stats();
  const gauges = {
    [`billing_${vendor}_pending`]: pending,
    [`billing_${vendor}_parked`]: parked,
    [`billing_${vendor}_oldest_age_seconds`]: oldestAddedAt ? (Date.now() - oldestAddedAt) / 1000 : 0,
  };
  return Object.entries(gauges)
    .map(([name, value]) => `# TYPE ${name} gauge\n${name} ${value}\n`)
    .join('');
}
