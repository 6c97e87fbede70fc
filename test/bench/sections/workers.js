import { startPostgres } from '../../support/services.js';
import { interleave } from '../measure.js';
import { runJob } from '../processes.js';
import { atLeast, format, ratio, table, versionOf } from '../report.js';

const JOBS = new URL('../stores/job-queues.js', import.meta.url);

const OURS = [
  { name: 'surefetch', scopes: 1, label: 'surefetch, one scope' },
  { name: 'surefetch', scopes: 1000, label: 'surefetch, 1,000 scopes' },
];
const peer = (name, more = '') => ({ name, label: `${name} ${versionOf(name)}${more}` });
const PEERS = [
  peer('graphile-worker'),
  ...[24, 100, 500].map((batchSize) => ({ ...peer('pg-boss', `, batches of ${batchSize}`), batchSize })),
];

const CEILING = { name: 'none', label: 'No queue: `undici.request` alone' };

export default async function workers({ url, quick }) {
  const [count, rounds, peers] = quick ? [50, 1, PEERS.slice(0, 2)] : [5000, 5, PEERS];
  const subjects = [...OURS, ...peers, CEILING];
  const postgres = await startPostgres({ fsync: true });
  const figures = await interleave(subjects, rounds, async (subject) =>
    runJob(JOBS, 'drain', { ...subject, url, count, databaseUrl: await postgres.createDatabase() }),
  ).finally(postgres.stop);

  const results = subjects.map(({ label }, index) => ({ label, ...figures[index] }));
  const [best] = results.slice(OURS.length, -1).toSorted((a, b) => b.rate - a.rate);
  return {
    rows: results
      .slice(0, OURS.length)
      .map(({ label, rate }) =>
        ratio(`${label} / the best of the others`, rate, best.rate, 'a second', atLeast(1.2)),
      ),
    note: table([
      ['Queue', 'Deliveries a second'],
      ...results.map(({ label, rate }) => [label, format(rate)]),
    ]),
  };
}
