// The part to copy. An invoice is charged, its item is then shipped, and if that is refused the charge is refunded.
//
//   queued → paid → shipped
//     ↓        ↓
//   declined   refunding → refunded        From any step, 'review' is for a person.
import { createClient } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { postgresStore } from 'surefetch/postgres';

export function createBilling({ pool, paymentsUrl, warehouseUrl }) {
  const store = postgresStore(pool);

  // Read for each attempt, so no entry holds a key, and a new one reaches what is already queued.
  async function auth({ scope }) {
    const { rows } = await pool.query('SELECT api_key FROM billing_tenants WHERE id = $1', [scope]);
    return `Bearer ${rows[0].api_key}`;
  }

  const paymentsApi = createClient({
    baseUrl: paymentsUrl,
    store,
    auth,
    idempotency: { retention: 24 * 3600_000 },
  });

  // The warehouse knows no idempotency keys, so a shipment that is in doubt is looked up by our reference.
  const warehouseApi = createClient({
    baseUrl: warehouseUrl,
    store,
    auth,
    reconcile: {
      within: 2000,
      async check({ body: { reference }, scope, signal }) {
        const [found] = await warehouseApi.get('shipments', { query: { reference }, scope, signal });
        return found ? { outcome: 'applied', data: found } : { outcome: 'not-applied' };
      },
    },
  });

  // A callback may run again after a crash. So an invoice moves only from the status that the callback expects,
  // and each next step has an intent, under which it happens once however often it is added.
  const move = ({ scope, meta }, from, to, result) =>
    pool.query(
      'UPDATE billing_invoices SET status = $4, result = $5 WHERE tenant = $1 AND id = $2 AND status = $3',
      [scope, meta.invoice, from, to, result],
    );

  // A dead worker's entries wait for their lease to end.
  const worker = { scopes: 'all', concurrency: 24, lease: 10_000, onError: (error) => console.error(error) };

  const payments = createOutbox(paymentsApi, {
    ...worker,
    async onDelivered(event) {
      const { step, invoice, item } = event.meta;
      if (step === 'refund') return move(event, 'refunding', 'refunded', event.data?.id);
      await move(event, 'queued', 'paid', event.data?.id);
      await warehouse.scope(event.scope).add('POST', 'shipments', {
        // If it was refused, the parked entry keeps this id, so it cannot be shipped after its refund.
        id: invoice,
        intent: `ship:${invoice}`,
        json: { reference: invoice, item },
        meta: { invoice },
      });
    },
    onParked(event) {
      if (event.meta.step === 'refund') return move(event, 'refunding', 'review', event.reason);
      // A charge that may have been made must not be called declined, or somebody will bill it again.
      return move(event, 'queued', event.outcome === 'not-applied' ? 'declined' : 'review', event.reason);
    },
  });

  const warehouse = createOutbox(warehouseApi, {
    ...worker,
    onDelivered: (event) => move(event, 'paid', 'shipped', event.data?.id),
    async onParked(event) {
      // An item that may have been shipped must not be refunded.
      if (event.outcome !== 'not-applied') return move(event, 'paid', 'review', event.reason);
      const { invoice } = event.meta;
      await move(event, 'paid', 'refunding', event.reason);
      await payments.scope(event.scope).add('POST', 'refunds', {
        intent: `refund:${invoice}`,
        json: { reference: invoice },
        meta: { step: 'refund', invoice },
      });
    },
  });

  /** Stores the invoice and its charge, or neither. Gives `false` if the tenant has used this id before. */
  function bill(tenant, { id, amount, item }) {
    return inTransaction(pool, async (transaction) => {
      const { rowCount } = await transaction.query(
        `INSERT INTO billing_invoices (tenant, id, amount) VALUES ($1, $2, $3)
         ON CONFLICT (tenant, id) DO NOTHING`,
        [tenant, id, amount],
      );
      if (rowCount === 0) return false;
      const json = { amount, currency: 'EUR', reference: id };
      const meta = { step: 'charge', invoice: id, item };
      await payments.scope(tenant).add('POST', 'payments', { json, meta, transaction });
      return true;
    });
  }

  return { outboxes: { payments, warehouse }, bill };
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
