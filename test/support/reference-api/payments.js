import { Hono } from 'hono';
import { z } from 'zod';
import { label, pageSize, readJson, validate } from './input.js';
import { Problem } from './problems.js';
import { created } from './writes.js';

const BALANCE = 1_000_000;

const paymentSchema = z.object({
  amount: z.int().positive(),
  currency: z.enum(['EUR', 'USD', 'GBP']),
  reference: label,
});

const listSchema = z.object({
  reference: label.optional(),
  offset: z.coerce.number().int().min(0).default(0),
  limit: pageSize,
});

const MATCHING = 'from payments where tenant = $1 and ($2::text is null or reference = $2)';

/** Payments, made directly or through a server-issued slot, their refunds and their offset list. */
export function paymentRoutes({ db, write }) {
  async function pay(c, options) {
    const payload = validate(paymentSchema, await readJson(c));
    return write(c, { ...options, payload, apply: (tx) => charge(tx, c.get('tenant'), payload) });
  }

  return new Hono()
    .post('/payments', (c) => pay(c))
    .get('/payments', async (c) => {
      const { reference = null, offset, limit } = validate(listSchema, c.req.query());
      const filter = [c.get('tenant'), reference];
      const page = await db.query(
        `select id, amount, currency, reference ${MATCHING} order by arrival offset $3 limit $4`,
        [...filter, offset, limit],
      );
      const all = await db.query(`select count(*) ${MATCHING}`, filter);
      return c.json({ data: page.rows, total: all.rows[0].count });
    })
    .post('/refunds', async (c) => {
      const payload = validate(paymentSchema.pick({ reference: true }), await readJson(c));
      return write(c, { payload, apply: (tx) => refund(tx, c.get('tenant'), payload) });
    })
    .post('/payment-slots', async (c) => {
      const { rows } = await db.query('insert into payment_slots (tenant) values ($1) returning id', [
        c.get('tenant'),
      ]);
      // A relative reference stays same-origin behind a proxy.
      return c.json(rows[0], 201, { Location: `/v1/payment-slots/${rows[0].id}` });
    })
    .post('/payment-slots/:id{[0-9a-f-]{36}}', async (c) => {
      const { rows } = await db.query('select id from payment_slots where tenant = $1 and id = $2', [
        c.get('tenant'),
        c.req.param('id'),
      ]);
      if (rows.length === 0) throw new Problem('not-found');
      // The URI is the key. A slot does not expire, so neither may its record.
      return pay(c, { key: c.req.path, retentionMs: null });
    });
}

async function refund(tx, tenant, { reference }) {
  const { rows } = await tx.query(
    `insert into refunds (tenant, reference) select tenant, reference ${MATCHING} limit 1 returning id, reference`,
    [tenant, reference],
  );
  return rows[0] ? created(rows[0]) : new Problem('not-found').answer;
}

async function charge(tx, tenant, { amount, currency, reference }) {
  if (amount > BALANCE) {
    const detail = `Your balance is ${BALANCE}, but that costs ${amount}.`;
    return new Problem('out-of-credit', { detail, balance: BALANCE }).answer;
  }
  const { rows } = await tx.query(
    `insert into payments (tenant, amount, currency, reference) values ($1, $2, $3, $4)
     returning id, amount, currency, reference`,
    [tenant, amount, currency, reference],
  );
  return created(rows[0]);
}
