// Pays one invoice. It pays only once, even if it is killed and run again.
import Database from 'libsql';
import { sqliteStore } from 'surefetch/sqlite';
import { connect } from './client.js';

const [baseUrl, file] = process.argv.slice(2);
const api = connect(baseUrl, 'crash', { store: sqliteStore(new Database(file)), timeout: 10_000 });

const { data, idempotencyKey, replayed } = await api.request('POST', 'payments', {
  json: { amount: 250_000, currency: 'EUR', reference: 'invoice-42' },
  intent: 'pay:invoice-42',
});
console.log(JSON.stringify({ id: data.id, idempotencyKey, replayed }));
