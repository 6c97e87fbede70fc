import { createClient } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { sqliteStore } from 'surefetch/sqlite';
import { runStoreCase } from './store-case.js';
import { summarize } from './summarize.js';

async function loadDriver(driver) {
  const { Database, DatabaseSync, default: fallback } = await import(driver);
  return Database ?? DatabaseSync ?? fallback;
}

async function connect({ driver, file, options }) {
  const db = new (await loadDriver(driver))(file);
  const api = createClient({
    auth: ({ scope }) => `Bearer ${scope}`,
    store: sqliteStore(db),
    idempotency: { retention: 24 * 3600_000 },
    ...options,
  });
  return { db, api, outbox: createOutbox(api) };
}

const payment = (reference) => ({ json: { amount: 1200, currency: 'EUR', reference }, lane: 'till' });

export const sqliteScenarios = {
  /** Gives each case's name, and why it failed if it did. */
  async contract({ driver, file, names }) {
    const Database = await loadDriver(driver);
    const results = {};
    for (const [index, name] of names.entries()) {
      const open = () => {
        const db = new Database(`${file}.${index}`);
        db.exec('PRAGMA synchronous = OFF');
        return sqliteStore(db);
      };
      results[name] = await runStoreCase(name, open).then(() => 'passed', String);
    }
    return results;
  },

  async pay(input) {
    const { api } = await connect(input);
    return summarize(api.request('POST', 'payments', { json: payment('A').json, intent: 'pay:A' }));
  },

  /** Adds a payment, a file, a payment that rolls back and one that commits. */
  async enqueue(input) {
    const { db, outbox } = await connect(input);
    await outbox.add('POST', 'payments', payment('first'));
    const body = new FormData();
    body.set('reference', 'scan');
    body.set('file', new File([Uint8Array.of(0, 255, 10)], 'scan.bin'));
    await outbox.add('POST', 'receipts', { body, lane: 'till' });
    for (const end of ['ROLLBACK', 'COMMIT']) {
      db.exec('BEGIN');
      await outbox.add('POST', 'payments', { ...payment(end), transaction: db });
      db.exec(end);
    }
    return outbox.list();
  },

  flush: async (input) => (await connect(input)).outbox.flush(),
};
