// One of several processes on a store: `child.js <SQLite file or Postgres URL> <name>`. It waits for a
// message, so that all begin at once, and then adds, counts and claims against the others.
import { once } from 'node:events';
import { openStore } from './open-store.js';
import { intent, OWNER, queueOf } from './samples.js';

const [location, name] = process.argv.slice(2);
const store = await openStore(location);
const queue = queueOf(store);
process.send('ready');
await once(process, 'message');

async function countUse() {
  const stored = await store.intents.get(OWNER, 'shared');
  const next = intent('shared', { uses: (stored?.uses ?? 0) + 1 });
  if (!(await store.intents.swap(OWNER, 'shared', stored, next))) await countUse();
}

const claimed = [];
for (let round = 0; round < 15; round++) {
  await Promise.all([countUse(), queue.add(`${name}-${round}`)]);
  claimed.push(...(await queue.claimIds({ token: `${name}-${round}` })));
}
process.send(claimed, () => process.exit());
