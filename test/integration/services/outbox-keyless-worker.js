// A started outbox for a vendor with no keys, in a process of its own. It tells its parent of each event.
import { createClient } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { openStore } from '../../stores/open-store.js';

const { location, client, lease, within } = JSON.parse(process.argv[2]);

async function check({ body: { reference }, signal }) {
  if (!reference) return { outcome: 'unknown' };
  const rows = await api.get('shipments', { query: { reference }, signal });
  const found = rows.find((row) => row.reference === reference);
  return found ? { outcome: 'applied', data: found } : { outcome: 'not-applied' };
}

const api = createClient({
  ...client,
  store: await openStore(location),
  reconcile: within && { within, check },
  onAttempt: () => process.send('attempt'),
});
createOutbox(api, {
  lease,
  onDelivered: ({ id, data }) => process.send({ delivered: id, data }),
  onParked: ({ id, reason }) => process.send({ parked: id, reason }),
}).start();

process.on('disconnect', () => process.exit());
