import { CLIENTS, OURS } from '../clients.js';
import { expectEqual, interleave } from '../measure.js';
import { runJob } from '../processes.js';
import { atMost, ratio } from '../report.js';

const PEERS = ['got', 'axios'];

export default async function startup({ url, quick }) {
  const [ours, ...peers] = await interleave([OURS.default, ...PEERS], quick ? 1 : 9, (name) =>
    runJob(import.meta.url, 'measureFirstCall', { name, url }),
  );
  return {
    rows: peers.map(({ cpu }, index) => ratio(`surefetch / ${PEERS[index]}`, ours.cpu, cpu, 'ms', atMost(1))),
  };
}

/** Milliseconds of CPU, on all threads, from before the import until the first answer has been parsed. */
export async function measureFirstCall({ name, url }) {
  const before = process.cpuUsage();
  const client = await CLIENTS[name](url);
  const order = await client.get('orders/1042');
  const { user, system } = process.cpuUsage(before);
  expectEqual('the amount', order.amount, 4200);
  return { cpu: (user + system) / 1000 };
}
