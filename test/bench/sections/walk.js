import { surefetch } from '../clients.js';
import { expectEqual, liveHeap, time } from '../measure.js';
import { runJob } from '../processes.js';
import { atMost, figure, format, ratio, under } from '../report.js';

export default async function walk({ url, quick }) {
  const [few, many] = quick ? [2000, 20_000] : [1e6, 1e7];
  const short = await runJob(import.meta.url, 'measureWalk', { url, total: few, warm: few / 5 });
  const long = await runJob(import.meta.url, 'measureWalk', { url, total: many, warm: few / 5 });
  return {
    rows: [
      figure(`Heap growth over ${format(few)} items`, short.growth, 'MB', under(5)),
      figure(`Heap growth over ${format(many)} items`, long.growth, 'MB', under(20)),
      ratio('Time per item, long walk / short', long.nsPerItem, short.nsPerItem, 'ns', atMost(1.25)),
    ],
  };
}

export async function measureWalk({ url, total, warm }) {
  const api = await surefetch('undici', url);
  await api.paginate('items', { query: { total: warm } }).toArray();
  const items = api.paginate('items', { query: { total } })[Symbol.asyncIterator]();
  const before = await liveHeap();
  const ms = await time(async () => {
    for (let id = 0; id < total; id++) expectEqual('the next id', (await items.next()).value.id, id);
  });
  // The walk is still open here, and holds all that it has gathered.
  const growth = (await liveHeap()) - before;
  expectEqual('the end of the walk', (await items.next()).done, true);
  return { growth, nsPerItem: (ms * 1e6) / total };
}
