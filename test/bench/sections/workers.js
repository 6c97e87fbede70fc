import { startPostgres } from '../../support/services.js';
import { interleave } from '../measure.js';
import { runJob } from '../processes.js';
import { atLeast, format, ratio, table, versionOf } from '../report.js';
import { CONCURRENCY, SLOW_MS } from '../stores/job-queues.js';

const JOBS = new URL('../stores/job-queues.js', import.meta.url);

const ours = (claimed, settings) => ({
  name: 'surefetch',
  label: `surefetch, concurrency ${claimed}`,
  claimed,
  ...settings,
});
const pgBoss = (claimed, loops) => ({
  name: 'pg-boss',
  label: `pg-boss ${versionOf('pg-boss')}, ${loops === 1 ? 'one batch' : `${loops} batches`} of ${claimed / loops}`,
  claimed,
  loops,
});

const SLOW = `a server that takes ${SLOW_MS.least} to ${SLOW_MS.most} ms`;
const slowed = (subject) => ({ ...subject, label: `${subject.label}, ${SLOW}`, isSlow: true });

export default async function workers({ url, quick }) {
  const [count, slowCount, rounds] = quick ? [50, 31, 1] : [4000, 620, 5];
  const matches = [24, 100].map((claimed) => [ours(claimed), pgBoss(claimed, 1), pgBoss(claimed, 2)]);
  const slow = slowed(ours(CONCURRENCY));
  const subjects = [
    ours(CONCURRENCY),
    ours(CONCURRENCY, { label: `surefetch, concurrency ${CONCURRENCY}, 1,000 scopes`, scopes: 1000 }),
    ...matches.flat(),
    slow,
    slowed(pgBoss(CONCURRENCY, 1)),
  ];
  const inputs = subjects.map((subject) => ({ ...subject, url, count: subject.isSlow ? slowCount : count }));
  const postgres = await startPostgres({ fsync: true });
  const results = await measure(inputs, rounds, postgres).finally(postgres.stop);
  const rateOf = (subject) => results[subjects.indexOf(subject)].rate;

  const limit = (1000 * CONCURRENCY) / ((SLOW_MS.least + SLOW_MS.most) / 2);
  return {
    rows: [
      ...matches.map(([own, ...peers]) => {
        const what = `surefetch / pg-boss at its best, with ${own.claimed} entries claimed`;
        return ratio(what, rateOf(own), Math.max(...peers.map(rateOf)), 'a second', atLeast(1));
      }),
      ratio(`Default / the limit, with ${SLOW}`, rateOf(slow), limit, 'a second', atLeast(0.8)),
    ],
    note: table([
      ['Worker', 'Deliveries a second'],
      ...subjects.map((subject) => [subject.label, format(rateOf(subject))]),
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
