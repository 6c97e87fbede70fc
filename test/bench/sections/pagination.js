import { surefetch } from '../clients.js';
import { expectEqual, liveHeap, time } from '../measure.js';
import { runJob } from '../processes.js';
import { atMost, figure, format, ratio, under } from '../report.js';

export default async function pagination({ url, quick }) {
  const [few, many] = quick ? [2000, 20_000] : [1e6, 1e7];
  const short = await runJob(import.meta.url, 'measureList', { url, total: few, warm: few / 5 });
  const long = await runJob(import.meta.url, 'measureList', { url, total: many, warm: few / 5 });
  return {
    rows: [
      figure(`Heap growth over ${format(few)} items`, short.growth, 'MB', under(5)),
      figure(`Heap growth over ${format(many)} items`, long.growth, 'MB', under(20)),
      ratio('Time per item, long list / short', long.nsPerItem, short.nsPerItem, 'ns', atMost(1.25)),
    ],
  };
}

export async function measureList({ url, total, warm }) {
  const api = await surefetch(url);
  // No array is kept: one that was freed later would hide the iteration's own growth.
  for await (const _ of api.paginate('items', { query: { total: warm } }));
  const items = api.paginate('items', { query: { total } })[Symbol.asyncIterator]();
  let id = 0;
  async function readTo(end) {
    for (; id < end; id++) expectEqual('the next id', (await items.next()).value.id, id);
  }
  const before = await liveHeap();
  // Short of the last page, on which a walk lets go of all that it has gathered.
  const ms = await time(() => readTo(total - 200));
  const figures = { growth: (await liveHeap()) - before, nsPerItem: (ms * 1e6) / id };
  await readTo(total);
  expectEqual('the end of the list', (await items.next()).done, true);
  return figures;
}
