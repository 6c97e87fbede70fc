import { CLIENTS, OURS } from '../clients.js';
import { expectEqual, interleave, MB, time } from '../measure.js';
import { runJob } from '../processes.js';
import { atMost, ratio } from '../report.js';

const NAMES = [OURS.default, OURS.patched];

export default async function json({ url, quick }) {
  const rows = [];
  for (const megabytes of quick ? [1] : [10, 100]) {
    const read = (name) => runJob(import.meta.url, 'measureRead', { name, url, megabytes });
    // The server makes the document on the first request.
    await read('fetch');
    const [bare, ...ours] = await interleave(['fetch', ...NAMES], quick ? 1 : 5, read);
    for (const [index, name] of NAMES.entries()) {
      const what = `${megabytes} MB, ${name} / fetch`;
      rows.push(
        ratio(`${what}: time`, ours[index].ms, bare.ms, 'ms', atMost(1.3)),
        ratio(`${what}: peak memory`, ours[index].peak, bare.peak, 'MB', atMost(1.3)),
      );
    }
  }
  return { rows };
}

export async function measureRead({ name, url, megabytes }) {
  const client = await CLIENTS[name](url);
  await client.get('orders/1042');
  const ms = await time(async () => {
    const orders = await client.get(`document?megabytes=${megabytes}`);
    expectEqual('the last id', orders.at(-1).id, orders.length - 1);
  });
  return { ms, peak: (process.resourceUsage().maxRSS * 1024) / MB };
}
