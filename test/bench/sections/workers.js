import { startPostgres } from '../../support/services.js';
import { interleave } from '../measure.js';
import { runJob } from '../processes.js';
import { atLeast, format, ratio, table, versionOf } from '../report.js';

const JOBS = new URL('../stores/job-queues.js', import.meta.url);

/** `least` is the ratio to the best of the others, for a process's first backlog and for its second. */
const OURS = [
  { name: 'surefetch', scopes: 1, label: 'surefetch, one scope', least: { first: 0.9, second: 1.2 } },
  { name: 'surefetch', scopes: 1000, label: 'surefetch, 1,000 scopes', least: { first: 0.9, second: 1 } },
];
const peer = (name, more = '') => ({ name, label: `${name} ${versionOf(name)}${more}` });
const PEERS = [
  peer('graphile-worker'),
  ...[24, 100, 250, 500].map((batchSize) => ({ ...peer('pg-boss', `, batches of ${batchSize}`), batchSize })),
];

const NO_QUEUE = { name: 'none', label: 'No queue: `undici.request` alone' };

const BACKLOGS = [
  { figure: 'second', label: 'running process' },
  { figure: 'first', label: 'new process' },
];

export default async function workers({ url, quick }) {
  const [count, rounds, peers] = quick ? [50, 1, PEERS.slice(0, 2)] : [5000, 9, PEERS];
  const subjects = [...OURS, ...peers, NO_QUEUE].map((subject) => ({ ...subject, url, count }));
  const postgres = await startPostgres({ fsync: true });
  const figures = await measure(subjects, rounds, postgres).finally(postgres.stop);

  const results = subjects.map((subject, index) => ({ ...subject, ...figures[index] }));
  const rowsFor = ({ figure, label }) => {
    const best = Math.max(...results.slice(OURS.length, -1).map((result) => result[figure]));
    return results
      .slice(0, OURS.length)
      .map((ours) =>
        ratio(
          `${ours.label} / the best other: ${label}`,
          ours[figure],
          best,
          'a second',
          atLeast(ours.least[figure]),
        ),
      );
  };
  return {
    rows: BACKLOGS.flatMap(rowsFor),
    note: table([
      ['Deliveries a second', 'Running process', 'New process'],
      ...results.map(({ label, first, second }) => [label, format(second), format(first)]),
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
