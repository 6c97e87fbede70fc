// The three writes. Each returns the whole report.
import { z } from 'zod';
import { CONDITIONS, etagOf } from '../lib/report.js';
import type { WriteHandler } from './idempotency.js';
import { invalid, problem } from './reply.js';

const PHOTO_TYPES = ['image/jpeg', 'image/png', 'image/webp'];
const MAX_PHOTO_BYTES = 10_000_000;

// The page does not check the rule for unsafe sites, so that you can see a report being rejected.
const fieldsSchema = z
  .object({
    site: z.string().trim().min(1, 'Name the site.').max(80, 'Use at most 80 characters.'),
    condition: z.enum(CONDITIONS),
    notes: z.string().trim().max(2000, 'Use at most 2,000 characters.'),
  })
  .refine(({ condition, notes }) => condition !== 'unsafe' || notes !== '', {
    path: ['notes'],
    message: 'Say what makes this site unsafe.',
  });

const newReportSchema = fieldsSchema.safeExtend({ id: z.uuid(), inspectedAt: z.iso.datetime() });

const noSuchReport = problem(404, 'There is no such report');

function parseJson(body: Buffer): object | undefined {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

export const createReport: WriteHandler = ({ tables }, context, body) => {
  const { data, error } = newReportSchema.safeParse(parseJson(body));
  if (error) return invalid(error);
  if (tables.reports.some(({ report }) => report.id === data.id)) {
    return problem(422, 'A report with this id already exists');
  }

  const report = { ...data, version: 1, photoIds: [] };
  tables.reports.push({ account: context.var.account, report });
  return { status: 201, body: report };
};

export const editReport: WriteHandler = ({ findReport }, context, body) => {
  const report = findReport(context.var.account, context.req.param('id'));
  if (!report) return noSuchReport;
  if (context.req.header('if-match') !== etagOf(report.version)) {
    // The outbox stores this problem, so the user can compare the two versions offline.
    return problem(412, 'Somebody else has changed this report', { current: report });
  }

  const changes = parseJson(body);
  const { data, error } = fieldsSchema.safeParse(changes && { ...report, ...changes });
  if (error) return invalid(error);
  Object.assign(report, data, { version: report.version + 1 });
  return { status: 200, body: report };
};

export const addPhoto: WriteHandler = ({ findReport, tables }, context, body) => {
  const { id, photoId = '' } = context.req.param();
  const type = context.req.header('content-type') ?? '';
  const report = findReport(context.var.account, id);
  if (!report) return noSuchReport;
  if (!PHOTO_TYPES.includes(type)) return problem(415, 'A photo must be a JPEG, PNG or WebP file');
  if (body.length > MAX_PHOTO_BYTES) return problem(413, 'A photo must be smaller than 10 MB');
  if (report.photoIds.includes(photoId)) return problem(422, 'The report already has this photo');

  tables.photos.push({ id: photoId, reportId: report.id, type, base64: body.toString('base64') });
  report.photoIds.push(photoId);
  return { status: 201, body: report };
};
