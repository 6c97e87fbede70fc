// The file to copy. It charges an invoice and then ships its item. If shipping is rejected, it refunds the charge.
//
//   queued → paid → shipped
//     ↓        ↓
//   declined   refunding → refunded        Any step can also go to 'review', for a person to look at.
import { createClient } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { postgresStore } from 'surefetch/postgres';

export function createBilling({ pool, paymentsUrl, warehouseUrl }) {
  const store = postgresStore(pool);

  // The API key is read for each attempt. So it is never stored, and a new one applies to queued entries too.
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

  // The warehouse has no idempotency keys, so we search for a shipment in doubt by our own reference.
  const warehouseApi = createClient({
    baseUrl: warehouseUrl,
    store,
    auth,
    reconcile: {
      within: 2000,
      async check({ body: { reference }, scope, signal }) {
        if (!reference) return { outcome: 'unknown' };
        const rows = await warehouseApi.get('shipments', { query: { reference }, scope, signal });
        const found = rows.find((row) => row.reference === reference);
        return found ? { outcome: 'applied', data: found } : { outcome: 'not-applied' };
      },
    },
  });

  // A callback may run again after a crash. So it updates an invoice only if that has the expected status.
  // It also gives the next step an intent, so that adding that step twice makes one write.
  const move = ({ scope, meta }, from, to, result) =>
    pool.query(
      'UPDATE billing_invoices SET status = $4, result = $5 WHERE tenant = $1 AND id = $2 AND status = $3',
      [scope, meta.invoice, from, to, result],
    );

  // If a worker dies, its entries wait until their lease ends. A short lease recovers them sooner.
  const worker = { scopes: 'all', concurrency: 24, lease: 10_000, onError: (error) => console.error(error) };

  const payments = createOutbox(paymentsApi, {
    ...worker,
    async onDelivered(event) {
      const { step, invoice, item } = event.meta;
      if (step === 'refund') return move(event, 'refunding', 'refunded', event.data?.id);
      await move(event, 'queued', 'paid', event.data?.id);
      await warehouse.scope(event.scope).add('POST', 'shipments', {
        // A rejected shipment stays parked with this id. So a repeated callback cannot ship a refunded item.
        id: invoice,
        intent: `ship:${invoice}`,
        json: { reference: invoice, item },
        meta: { invoice },
      });
    },
    onParked(event) {
      if (event.meta.step === 'refund') return move(event, 'refunding', 'review', event.reason);
      // Never mark a charge in doubt as declined, or somebody will charge the customer again.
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

  /** Stores the invoice and its charge, or neither. Returns `false` if the tenant has used this id before. */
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
  // An 'error' event with no listener crashes the process. Ignoring it is safe: the running query also fails.
  const ignore = () => {};
  client.on('error', ignore);
  try {
    await client.query('BEGIN');
    const result = await work(client);
    await client.query('COMMIT');
    client.off('error', ignore).release();
    return result;
  } catch (error) {
    // Closing the connection rolls the transaction back, in any state.
    client.release(true);
    throw error;
  }
}
