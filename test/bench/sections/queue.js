import { runJob } from '../processes.js';
import { atMost, format, ratio } from '../report.js';
import { NODE_JOBS, onEachStore } from '../stores/places.js';

const SHAPES = { moving: 'all lanes moving', parked: '90% behind a parked entry' };

export default async function queue({ url, quick }) {
  const [sizes, batch, rounds] = quick ? [[600, 1200], 10, 1] : [[10_000, 100_000], 100, 5];
  const rows = await onEachStore(sizes, async ({ kind, run, places }) => {
    const costs = await run('measureQueue', { url, batch, rounds });
    const rows = Object.entries(SHAPES).flatMap(([shape, label]) => {
      const [small, large] = costs[shape];
      return ['add', 'delivery'].map((step) =>
        ratio(`${kind}: ${step}, ${label}`, large[step], small[step], 'µs', atMost(1.5)),
      );
    });
    // The memory store is the heap, and a page's heap cannot be collected on demand.
    if (kind === 'memory' || kind === 'IndexedDB') return rows;
    const heaps = [];
    for (const place of places) heaps.push(await runJob(NODE_JOBS, 'measureHeap', { place, url, batch }));
    return [...rows, ratio(`${kind}: a worker's heap`, heaps[1], heaps[0], 'MB', atMost(1.1))];
  });
  return { rows, note: `Each row is ${format(sizes[1])} queued / ${format(sizes[0])} queued.` };
}
