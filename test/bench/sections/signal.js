import { OURS, surefetch } from '../clients.js';
import { liveHeap, repeat } from '../measure.js';
import { runJob } from '../processes.js';
import { figure, format, under } from '../report.js';

export default async function signal({ url, quick }) {
  const count = quick ? 500 : 100_000;
  const rows = [];
  for (const transport of Object.keys(OURS)) {
    const growth = await runJob(import.meta.url, 'measureGrowth', { transport, url, count });
    rows.push(
      figure(`Heap growth over ${format(count)} calls, ${transport} transport`, growth, 'MB', under(5)),
    );
  }
  return { rows };
}

export async function measureGrowth({ transport, url, count }) {
  const controller = new AbortController();
  const api = await surefetch(transport, url);
  const call = () => api.get('orders/1042', { signal: controller.signal });
  await repeat(count / 50, call, 16);
  const before = await liveHeap();
  await repeat(count, call, 16);
  const growth = (await liveHeap()) - before;
  // The signal, and whatever hangs on it, must outlive the measurement.
  controller.abort();
  return growth;
}
