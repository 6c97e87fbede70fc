import { runJob } from '../processes.js';
import { atMost, figure, format, ratio } from '../report.js';
import { NODE_JOBS, onEachStore } from '../stores/places.js';

const STEPS = { claim: 'a claim', search: 'a search for scopes' };

const SICKNESSES = [
  { label: 'hang', sick: 20, query: { delay: 3600_000 } },
  { label: 'get a 503', sick: 60, query: { status: 503 } },
];

export default async function scopes({ url, quick }) {
  const [small, large, few, many] = quick ? [100, 200, 20, 40] : [2000, 50_000, 100, 10_000];
  const [idleScopes, idleMs, claims, rounds] = quick ? [20, 1300, 5, 1] : [1000, 10_000, 100, 7];

  async function measure({ kind, run, places }) {
    const costs = await run('measureClaims', { url, scopes: [few, few, many], claims, rounds });
    const rows = Object.entries(STEPS).flatMap(([step, label]) => {
      const [base, backlog, spread] = costs.map((cost) => cost[step]);
      return [
        ratio(
          `${kind}: ${label}, ${format(large)} / ${format(small)} queued`,
          backlog,
          base,
          'µs',
          atMost(1.5),
        ),
        ratio(
          `${kind}: ${label}, ${format(many)} / ${format(few)} scopes`,
          spread,
          backlog,
          'µs',
          atMost(1.5),
        ),
      ];
    });
    if (kind !== 'Postgres') return rows;
    const input = { place: places[0], url: `${url}/idle`, idleMs, scopes: idleScopes };
    const { rate } = await runJob(NODE_JOBS, 'measureIdle', input);
    const what = `Postgres: queries of an idle worker for ${format(idleScopes)} scopes`;
    return [...rows, figure(what, rate, 'a second', atMost(1))];
  }

  async function measureIsolation({ places }) {
    const [backlog, sickMs] = quick ? [1, 0] : [50, 10_000];
    const rows = [];
    for (const [index, { label, ...sickness }] of SICKNESSES.entries()) {
      const input = { place: places[index], url, backlog, sickMs, ...sickness };
      const { first, later } = await runJob(NODE_JOBS, 'measureSickScopes', input);
      const what = `Postgres: the others' wait while ${sickness.sick} of 100 scopes ${label}`;
      rows.push(figure(`${what}, from the start`, first, 's', atMost(5)));
      rows.push(figure(`${what}, later`, later, 's', atMost(5)));
    }
    return rows;
  }

  const costs = await onEachStore([small, large, large], measure, ['SQLite', 'Postgres']);
  return { rows: [...costs, ...(await onEachStore([0, 0], measureIsolation, ['Postgres']))] };
}
