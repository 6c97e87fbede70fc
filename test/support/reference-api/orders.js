import { Hono } from 'hono';
import { z } from 'zod';
import { pageSize, validate } from './input.js';
import { Problem } from './problems.js';

const STATUSES = ['pending', 'paid', 'shipped', 'cancelled'];
const START = ['-infinity', '00000000-0000-0000-0000-000000000000'];

const listSchema = z.object({
  status: z.enum(STATUSES).optional(),
  limit: pageSize,
  cursor: z.string().optional(),
});

// Timestamps travel as text both ways. A Date would drop the microseconds, and pages would overlap.
const SELECT = `
  select id, status, total,
    to_char(created_at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') as created_at
  from orders`;
const FIND = `${SELECT} where tenant = $1 and id = $2`;
const PAGE = `${SELECT}
  where tenant = $1 and ($2::text is null or status = $2)
    and (created_at, id) > ($3::text::timestamptz, $4::uuid)
  order by orders.created_at, id limit $5`;

/** Orders, oldest first, paged by keyset. */
export function orderRoutes({ db, cursors }) {
  return new Hono()
    .get('/orders', async (c) => {
      const { status = null, limit, cursor } = validate(listSchema, c.req.query());
      const scope = [c.get('tenant'), status];
      const position = cursor === undefined ? START : cursors.decode(scope, cursor);
      // One row more than the page tells whether there is another page.
      const { rows } = await db.query(PAGE, [...scope, ...position, limit + 1]);
      const data = rows.slice(0, limit);
      const last = data.at(-1);
      const next = rows.length > limit ? cursors.encode(scope, [last.created_at, last.id]) : null;
      return c.json({ data, next_cursor: next });
    })
    .get('/orders/:id', async (c) => {
      const id = c.req.param('id');
      if (!z.guid().safeParse(id).success) throw new Problem('not-found');
      const { rows } = await db.query(FIND, [c.get('tenant'), id]);
      if (rows.length === 0) throw new Problem('not-found');
      return c.json(rows[0]);
    });
}

/**
 * Inserts `count` orders, with statuses in rotation. They are awkward to page on purpose: seven share each
 * timestamp, and neighbouring timestamps differ by less than a millisecond.
 * @param {Pick<import('./database.js').Database, 'query'>} db
 * @param {{ tenant: string, count: number }} options
 */
export async function seedOrders(db, { tenant, count }) {
  await db.query(
    `insert into orders (tenant, status, total, created_at)
     select $1, ($3::text[])[n % cardinality($3::text[]) + 1], 500 + n % 997 * 37,
       now() - ($2::integer - n) / 7 * interval '137 microseconds'
     from generate_series(0, $2::integer - 1) as n`,
    [tenant, count, STATUSES],
  );
  // Without statistics the planner may sort all of the tenant's rows for every page.
  await db.query('analyze orders');
}
