import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { getCookie } from 'hono/cookie';
import { idempotent, paginated, problem } from 'surefetch/testing';

interface Report {
  id: string;
  site: string;
  notes: string;
  version: number;
}

/** The API that the TanStack Query recipe is written for. It has keys, and refuses an edit of an old version. */
export function createReportsApi(seed: Report[] = []) {
  const reports = new Map(seed.map((report) => [report.id, { ...report }]));

  const routes = new Hono()
    .basePath('/v1/reports')
    .get('/', ({ req }) => {
      api.listRequests++;
      const bySite = [...reports.values()].sort((a, b) => a.site.localeCompare(b.site));
      return paginated(bySite, { pageSize: 2 })({ request: req.raw });
    })
    .get('/:id', (c) =>
      reports.has(c.req.param('id')) ? c.json(reports.get(c.req.param('id'))) : c.notFound(),
    )
    .post('/', async (c) => {
      const report = { ...(await c.req.json()), version: 1 };
      reports.set(report.id, report);
      api.writes.push(`${getCookie(c, 'user')} creates ${report.site}`);
      return c.json(report, 201);
    })
    .patch('/:id', async (c) => {
      const [report, changes] = [reports.get(c.req.param('id')), await c.req.text()];
      const isCurrent = c.req.header('if-match') === `"${report.version}"`;
      api.writes.push(`${isCurrent ? 'edit' : '412 for'} ${changes}`);
      if (!isCurrent) return problem(412)();
      return c.json(Object.assign(report, JSON.parse(changes), { version: report.version + 1 }));
    })
    .post('/:id/photos', async (c) => {
      api.writes.push(`${c.req.header('content-type')} of ${(await c.req.arrayBuffer()).byteLength} bytes`);
      return c.json({ id: 'photo' }, 201);
    });
  const keyed = idempotent(({ request }) => routes.fetch(request));

  const api = {
    /** The writes that ran, which leaves out replays. */
    writes: [] as string[],
    listRequests: 0,
    /** Awaited between a request's work and its answer. */
    beforeAnswer: (_request: Request): unknown => undefined,
    find: (site: string) => [...reports.values()].find((report) => report.site === site),
    editAsColleague(site: string, notes: string) {
      const report = api.find(site);
      Object.assign(report, { notes, version: report.version + 1 });
    },
    listener: getRequestListener(
      async (request) => {
        const answer = await keyed({ request });
        await api.beforeAnswer(request);
        return answer;
      },
      { overrideGlobalObjects: false },
    ),
  };
  return api;
}
