// Runs surefetch against the reference API, through a proxy that breaks requests on purpose.
// Every figure that it prints is counted in the API's database.

import { startFaultProxy } from '../../../test/support/fault-proxy.js';
import { startApi } from '../../../test/support/reference-api/index.js';
import { showCrash } from './crash.js';
import { showNoKeys } from './no-keys.js';
import { showOrders } from './orders.js';
import { showPayments } from './payments.js';
import { showProblem } from './problem.js';

const server = await startApi();
const proxy = await startFaultProxy({ target: server.url, seed: 7 });
const stage = { db: server.db, proxy, baseUrl: `${proxy.url}/v1` };

const scenes = [
  ['200 payments, while 30% of requests are dropped, stalled, truncated or rejected', showPayments],
  ['The same with no idempotency keys: a payment in doubt is looked up', showNoKeys],
  ['A process is killed in the middle of a payment, and run again', showCrash],
  ['A payment that the server rejects', showProblem],
  ['Pagination over 5,000 orders, with the same faults', showOrders],
];

let sound = true;
try {
  for (const [index, [title, show]] of scenes.entries()) {
    console.log(`\n${index + 1}. ${title}\n`);
    proxy.reset();
    proxy.set({ rate: 0 });
    const held = await show(stage, (line) => console.log(`   ${line}`));
    sound &&= held;
  }
} finally {
  await proxy.close();
  await server.close();
}

const verdict = sound ? 'surefetch doubled nothing and lost nothing' : 'FAILED: see above';
console.log(`\n${verdict} (${process.uptime().toFixed(1)} s).`);
process.exitCode = sound ? 0 : 1;
