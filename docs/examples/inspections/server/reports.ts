import { Hono } from 'hono';
import type { Database } from './database.js';
import { oncePerKey } from './idempotency.js';
import { problem, toResponse } from './reply.js';
import { requireAccount, type SignedIn } from './sessions.js';
import { addPhoto, createReport, editReport } from './writes.js';

/** It is small, so that the sample reports already need two pages. */
const PAGE_SIZE = 5;

export function reportRoutes(database: Database) {
  return new Hono<SignedIn>()
    .use(requireAccount(database))
    .get('/', (context) => {
      // Reports are only ever appended, so a position in the list is a stable cursor.
      const reports = database.reportsOf(context.var.account);
      const start = Number(context.req.query('cursor') ?? 0);
      const end = start + PAGE_SIZE;
      return context.json({
        data: reports.slice(start, end),
        next_cursor: end < reports.length ? `${end}` : null,
      });
    })
    .get('/:id/photos/:photoId', (context) => {
      const { id, photoId } = context.req.param();
      const report = database.findReport(context.var.account, id);
      const photo = database.tables.photos.find((row) => row.id === photoId && row.reportId === report?.id);
      if (!photo) return toResponse(problem(404, 'There is no such photo'));
      return context.body(Buffer.from(photo.base64, 'base64'), 200, { 'content-type': photo.type });
    })
    .post('/', oncePerKey(database, createReport))
    .patch('/:id', oncePerKey(database, editReport))
    .post('/:id/photos/:photoId', oncePerKey(database, addPhoto));
}
