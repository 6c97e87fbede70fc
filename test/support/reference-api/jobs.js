import { Hono } from 'hono';
import { z } from 'zod';
import { label, readJson, validate } from './input.js';
import { Problem } from './problems.js';

const jobSchema = z.object({ reference: label, duration: z.int().min(0).max(3_600_000) });

/** Work that outlasts its request. A job does nothing but take its time. */
export function jobRoutes({ db, write }) {
  return new Hono()
    .post('/jobs', async (c) => {
      const payload = validate(jobSchema, await readJson(c));
      const response = await write(c, { payload, apply: (tx) => start(tx, c.get('tenant'), payload) });
      // Only the body is stored for a replay, so the header is made from it.
      if (response.ok) response.headers.set('Location', `/v1/jobs/${(await response.clone().json()).id}`);
      return response;
    })
    .get('/jobs/:id{[0-9a-f-]{36}}', async (c) => {
      const { rows } = await db.query(
        `select id, reference, case when done_at <= now() then 'done' else 'running' end as status
         from jobs where tenant = $1 and id = $2`,
        [c.get('tenant'), c.req.param('id')],
      );
      if (rows.length === 0) throw new Problem('not-found');
      return c.json(rows[0], rows[0].status === 'done' ? 200 : 202);
    });
}

async function start(tx, tenant, { reference, duration }) {
  const { rows } = await tx.query(
    `insert into jobs (tenant, reference, done_at) values ($1, $2, now() + $3::integer * interval '1 millisecond')
     returning id, reference, 'running' as status`,
    [tenant, reference, duration],
  );
  return { status: 202, body: JSON.stringify(rows[0]) };
}
