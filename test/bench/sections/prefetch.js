import { setTimeout } from 'node:timers/promises';
import { surefetch } from '../clients.js';
import { expectEqual, interleave, time } from '../measure.js';
import { runJob } from '../processes.js';
import { atLeast, ratio } from '../report.js';

const PAGE_MS = 40;

export default async function prefetch({ url, quick }) {
  const [pages, rounds] = quick ? [3, 1] : [30, 3];
  const [plain, ahead] = await interleave([false, true], rounds, (prefetch) =>
    runJob(import.meta.url, 'measurePages', { url, pages, prefetch }),
  );
  return { rows: [ratio('Time without prefetch / with', plain.ms, ahead.ms, 'ms', atLeast(1.8))] };
}

export async function measurePages({ url, pages, prefetch }) {
  const api = await surefetch(url);
  await api.get('orders/1042');
  const walk = api.paginate('items', { query: { total: pages * 100, delay: PAGE_MS }, prefetch });
  let seen = 0;
  const ms = await time(async () => {
    for await (const { items } of walk.pages()) seen += await setTimeout(PAGE_MS, items.length);
  });
  expectEqual('the count of items', seen, pages * 100);
  return { ms };
}
