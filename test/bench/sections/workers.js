import { startPostgres } from '../../support/services.js';
import { interleave } from '../measure.js';
import { runJob } from '../processes.js';
import { atLeast, format, ratio, table, versionOf } from '../report.js';
import { CONCURRENCY, SLOW_MS } from '../stores/job-queues.js';

const JOBS = new URL('../stores/job-queues.js', import.meta.url);

const ours = (label, settings) => ({ name: 'surefetch', label: `surefetch, ${label}`, ...settings });
const pgBoss = (batchSize, loops) => ({
  name: 'pg-boss',
  label: `pg-boss ${versionOf('pg-boss')}, ${loops === 1 ? 'one batch' : `${loops} batches`} of ${batchSize}`,
  batchSize,
  loops,
});

const SLOW = `a server that takes ${SLOW_MS.least} to ${SLOW_MS.most} ms`;
const slowed = (subject) => ({ ...subject, label: `${subject.label}, ${SLOW}`, isSlow: true });

export default async function workers({ url, quick }) {
  const [count, slowCount, rounds, batchSizes] = quick ? [50, 31, 1, [25]] : [4000, 620, 5, [100, 250, 500]];
  const subjects = [
    ours('default'),
    pgBoss(CONCURRENCY, 1),
    ours('default, 1,000 scopes', { scopes: 1000 }),
    slowed(ours('default')),
    slowed(pgBoss(CONCURRENCY, 1)),
    ours('prefetch of 500', { prefetch: 500 }),
    ...batchSizes.map((size) => pgBoss(size, 2)),
  ].map((subject) => ({ ...subject, url, count: subject.isSlow ? slowCount : count }));
  const postgres = await startPostgres({ fsync: true });
  const rates = (await measure(subjects, rounds, postgres).finally(postgres.stop)).map(({ rate }) => rate);

  const [plain, plainPeer, , slow, , prefetched, ...batchedPeers] = rates;
  const limit = (1000 * CONCURRENCY) / ((SLOW_MS.least + SLOW_MS.most) / 2);
  return {
    rows: [
      ratio(`Default / pg-boss in batches of ${CONCURRENCY}`, plain, plainPeer, 'a second', atLeast(1)),
      ratio(
        'With prefetch / pg-boss at its best batch size',
        prefetched,
        Math.max(...batchedPeers),
        'a second',
        atLeast(1.2),
      ),
      ratio(`Default / the limit, with ${SLOW}`, slow, limit, 'a second', atLeast(0.8)),
    ],
    note: table([
      [`${CONCURRENCY} sends at once`, 'Deliveries a second'],
      ...subjects.map(({ label }, index) => [label, format(rates[index])]),
    ]),
  };
}

async function measure(subjects, rounds, postgres) {
  const filled = new Map();
  for (const subject of subjects) {
    filled.set(subject, await postgres.createDatabase());
    await runJob(JOBS, 'fill', { ...subject, databaseUrl: filled.get(subject) });
  }
  return interleave(subjects, rounds, async (subject) => {
    const copy = () => postgres.createDatabase({ copyOf: filled.get(subject) });
    return runJob(JOBS, 'drainTwice', { ...subject, databaseUrls: [await copy(), await copy()] });
  });
}
