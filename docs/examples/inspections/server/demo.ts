// What the page's "Faults" dialog calls. A real server has none of this.
import { Hono } from 'hono';
import { z } from 'zod';
import { NETWORKS } from '../lib/demo.js';
import type { Database } from './database.js';
import type { Faults } from './faults.js';
import { invalid, problem, toResponse } from './reply.js';
import { endSession, signedInAccount } from './sessions.js';

const settingsSchema = z.object({ network: z.enum(NETWORKS) });

export function demoRoutes(database: Database, faults: Faults) {
  return new Hono()
    .get('/faults', (context) => context.json(faults.settings))
    .put('/faults', async (context) => {
      const { data, error } = settingsSchema.safeParse(await context.req.json());
      return error ? toResponse(invalid(error)) : context.json(Object.assign(faults.settings, data));
    })
    .post('/reports/:id/edit', (context) => {
      const report = database.findReport(signedInAccount(database, context) ?? '', context.req.param('id'));
      if (!report) return toResponse(problem(404, 'The server does not have this report for your session'));
      report.version += 1;
      report.notes = `Checked again from another device (revision ${report.version}).`;
      database.commit();
      return context.body(null, 204);
    })
    .delete('/session', (context) => {
      endSession(database, context);
      return context.body(null, 204);
    });
}
