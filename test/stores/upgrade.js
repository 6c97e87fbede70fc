// `upgrade.js <SQLite file or Postgres URL> [patient]` makes the store's first use, and so any upgrade, and
// then sends a message. If `patient`, SQLite waits for a lock inside its transaction.
import { openStore } from './open-store.js';

const [location, patient] = process.argv.slice(2);
const store = await openStore(location, { busyTimeout: patient ? 60_000 : 0 });
await store.entries.dueOwners({ prefix: '[', after: '', limit: 1 });
process.send('upgraded', () => process.exit());
