import { OURS, patchFetch, surefetch } from '../clients.js';
import { liveHeap, repeat } from '../measure.js';
import { runJob } from '../processes.js';
import { figure, format, under } from '../report.js';

export default async function signal({ url, quick }) {
  const count = quick ? 500 : 100_000;
  const rows = [];
  for (const name of [OURS.default, OURS.patched]) {
    const growth = await runJob(import.meta.url, 'measureGrowth', { name, url, count });
    rows.push(figure(`Heap growth over ${format(count)} calls, ${name}`, growth, 'MB', under(5)));
  }
  return { rows };
}

export async function measureGrowth({ name, url, count }) {
  const controller = new AbortController();
  if (name === OURS.patched) patchFetch();
  const api = await surefetch(url);
  const call = () => api.get('orders/1042', { signal: controller.signal });
  await repeat(count / 50, call, 16);
  const before = await liveHeap();
  await repeat(count, call, 16);
  const growth = (await liveHeap()) - before;
  // The signal, and whatever hangs on it, must outlive the measurement.
  controller.abort();
  return growth;
}
