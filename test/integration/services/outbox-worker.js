// A started outbox in a process of its own. It tells its parent of each event.
import { createClient } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { openStore } from '../../stores/open-store.js';

const { location, client, lease, scopes } = JSON.parse(process.argv[2]);
const store = await openStore(location);
const onAttempt = () => process.send('attempt');
const auth = scopes && (({ scope }) => `Bearer ${scope}`);
const outbox = createOutbox(createClient({ ...client, store, auth, onAttempt }), {
  lease,
  scopes,
  onDelivered: ({ id }) => process.send({ delivered: id }),
  onParked: ({ id, reason }) => process.send({ parked: id, reason }),
  onError: (error) => process.send({ error: `${error}` }),
});
outbox.start();

process.on('message', () => outbox.stop().then(() => process.send({ stopped: true })));
process.on('disconnect', () => process.exit());
