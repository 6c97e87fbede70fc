import { expectEqual, interleave } from '../measure.js';
import { runJob } from '../processes.js';
import { atLeast, atMost, figure, ratio } from '../report.js';
import { NODE_JOBS, onEachStore } from '../stores/places.js';

export default async function delivery({ url, quick }) {
  const [perSlot, rounds, idleMs] = quick ? [3, 1, 1500] : [30, 3, 5000];
  let note;
  const rows = await onEachStore([0], async ({ kind, run, places: [place] }) => {
    const [one, eight] = await run('measureConcurrency', { url, perSlot, rounds });
    const rows = [ratio(`${kind}: concurrency 8 / 1`, eight.rate, one.rate, 'a second', atLeast(6))];
    if (kind === 'IndexedDB') {
      // Chromium opens six connections to an HTTP/1.1 host, so 6 is about the ceiling before any store.
      note = `IndexedDB in Chromium, which is not held to the target: ${rows[0].basis}, or ${rows[0].result}.`;
      return [];
    }
    if (kind !== 'Postgres') return rows;

    const [alone, pair] = await interleave([1, 2], rounds, (workers) =>
      measureWorkers({ place, url, workers, count: 8 * perSlot * workers }),
    );
    const idle = await runJob(NODE_JOBS, 'measureIdle', { place, url, idleMs });
    return [
      ...rows,
      ratio('Postgres: two workers / one', pair.rate, alone.rate, 'a second', atLeast(1.7)),
      figure('Postgres: queries of an idle outbox', idle.rate, 'a second', atMost(1)),
      figure('Postgres: a stopped outbox', idle.timers, 'timers', atMost(0)),
    ];
  });
  return { rows, note };
}

/** Entries a second, from the moment that all workers start until the last one ends. */
async function measureWorkers(input) {
  await runJob(NODE_JOBS, 'addSlowEntries', input);
  const shifts = await Promise.all(
    Array.from({ length: input.workers }, () => runJob(NODE_JOBS, 'work', input)),
  );
  const delivered = shifts.reduce((sum, shift) => sum + shift.delivered, 0);
  expectEqual('the count delivered', delivered, input.count);
  return { rate: (1000 * delivered) / Math.max(...shifts.map(({ ms }) => ms)) };
}
