// The part to copy: invoices whose charges go out through one outbox for all tenants.
import { createClient } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { postgresStore } from 'surefetch/postgres';

export function createBilling({ pool, paymentsUrl }) {
  const payments = createClient({
    baseUrl: paymentsUrl,
    store: postgresStore(pool),
    idempotency: { retention: 24 * 3600_000 },
    // Read for each attempt, so no entry holds a key, and a new one reaches what is already queued.
    async auth({ scope }) {
      const { rows } = await pool.query('SELECT api_key FROM billing_tenants WHERE id = $1', [scope]);
      return `Bearer ${rows[0].api_key}`;
    },
  });

  // Either callback may run twice for one entry, and this update does no harm the second time.
  const record = ({ scope, id }, status, result) =>
    pool.query('UPDATE billing_invoices SET status = $3, result = $4 WHERE tenant = $1 AND id = $2', [
      scope,
      id,
      status,
      result,
    ]);

  const outbox = createOutbox(payments, {
    scopes: 'all',
    concurrency: 24,
    onDelivered: (event) => record(event, 'paid', event.data?.id),
    // A charge that may have been made must not be called declined, or somebody will bill it again.
    onParked: (event) => record(event, event.outcome === 'not-applied' ? 'declined' : 'review', event.reason),
    onError: (error) => console.error(error),
  });

  /** Stores the invoice and its charge, or neither. Gives `false` if the tenant has used this id before. */
  function bill(tenant, { id, amount }) {
    return inTransaction(pool, async (transaction) => {
      const { rowCount } = await transaction.query(
        `INSERT INTO billing_invoices (tenant, id, amount) VALUES ($1, $2, $3)
         ON CONFLICT (tenant, id) DO NOTHING`,
        [tenant, id, amount],
      );
      if (rowCount === 0) return false;
      const json = { amount, currency: 'EUR', reference: id };
      await outbox.scope(tenant).add('POST', 'payments', { id, json, transaction });
      return true;
    });
  }

  return { outbox, bill };
}

async function inTransaction(pool, work) {
  const client = await pool.connect();
  // The query that is running hears of a lost connection too. With no listener it would end the process.
  const ignore = () => {};
  client.on('error', ignore);
  try {
    await client.query('BEGIN');
    const result = await work(client);
    await client.query('COMMIT');
    client.off('error', ignore).release();
    return result;
  } catch (error) {
    // Closing the connection rolls back, whatever state it is in.
    client.release(true);
    throw error;
  }
}
