// All of the checkout's use of surefetch. This is the file to copy.
import { createClient } from 'surefetch';
import { indexedDbStore } from 'surefetch/indexeddb';
import { createOutbox } from 'surefetch/outbox';
import { faultSwitches, isSwitchedOffline } from './lab.js';

const api = createClient({
  baseUrl: '/v1',
  scope: 'shopper',
  auth: ({ scope }) => `Bearer ${scope}`,
  idempotency: { retention: 24 * 3600_000 },
  store: indexedDbStore(),
  // For a payment in doubt whose key has expired. It is resent only if there is no charge after a minute.
  reconcile: {
    within: 60_000,
    async check({ body: { reference }, signal }) {
      if (!reference) return { outcome: 'unknown' };
      const data = await findCharge(reference, signal);
      return { outcome: data ? 'applied' : 'not-applied', data };
    },
  },
  // These three, and `canSend` below, are for trying faults without a long wait. A real shop leaves them out.
  plugins: [faultSwitches],
  timeout: 3000,
  retry: { maxDelay: 3000 },
});

// A charge never changes, so it is kept, to be shown offline.
const receiptOf = (reference) => JSON.parse(localStorage.getItem(`receipt:${reference}`));

function keepReceipt(charge) {
  if (!charge || receiptOf(charge.reference)) return;
  localStorage.setItem(`receipt:${charge.reference}`, JSON.stringify({ ...charge, keptAt: Date.now() }));
}

/** The payments that were made on this device, newest first. */
export function readReceipts() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith('receipt:'));
  return keys.map((key) => JSON.parse(localStorage.getItem(key))).sort((a, b) => b.keptAt - a.keptAt);
}

export const outbox = createOutbox(api, {
  canSend: () => !isSwitchedOffline(),
  onDelivered: ({ data }) => keepReceipt(data),
  onError: reportError,
});

// An order's reference is its entry's id, and names its intent. The intent outlives the entry.
const intentOf = (reference) => `pay:${reference}`;

/** Tabs take turns with an order, so that none sees half of a change, or acts on an entry that has just changed. */
const inTurn = (reference, work) =>
  navigator.locks.request(reference, async () => work(await outbox.get(reference)));

/** Online or not, every payment goes through the outbox. Paying again is the same payment. */
export function pay(payment) {
  const { reference } = payment;
  return inTurn(reference, async (entry) => {
    if (entry?.state !== 'parked')
      return outbox.add('POST', 'payments', { json: payment, id: reference, intent: intentOf(reference) });
    if (entry.outcome === 'not-applied') return outbox.retry(reference, { json: payment });
    // After a lost response, only the server can say that a new payment would not be a second one.
    if (await findCharge(reference)) return outbox.discard(reference);
    return outbox.retry(reference, { json: payment, force: true });
  });
}

/** Takes back a payment that is parked or not yet sent. Returns false if it is too late. */
export async function cancel(reference) {
  await inTurn(reference, async (entry) => {
    if (entry?.outcome === 'not-applied') return outbox.discard(reference);
    if (entry?.state !== 'parked') return false;
    if (!(await findCharge(reference))) await api.intents.forget(intentOf(reference));
    return outbox.discard(reference);
  });
  return (await readOrder(reference)).state === 'unpaid';
}

/** Works out an order's state from the store and the server. Nothing else keeps it. */
export async function readOrder(reference) {
  // The entry comes first, since a delivery marks the intent as done before it deletes the entry.
  const [entry, intent] = await inTurn(reference, async (entry) => [
    entry,
    await api.intents.get(intentOf(reference)),
  ]);
  if (entry?.state === 'pending') {
    if (entry.outcome === 'not-applied') return { state: 'queued', payment: entry.body, canCancel: true };
    return { state: entry.sending && !entry.lastError ? 'sending' : 'retrying', payment: entry.body };
  }

  // Without a response from the server, the store alone says less, but nothing untrue.
  const charge = receiptOf(reference) ?? (intent && (await findCharge(reference).catch(() => undefined)));
  // It was parked while the shop could not be asked, and now has nothing left to do.
  if (charge && entry) await outbox.discard(reference);
  const canCancel = entry !== undefined;
  if (charge || intent?.state === 'done') return { state: 'paid', payment: charge };
  // `attempts` tells a second rejection from the first.
  if (entry?.reason === 'rejected')
    return {
      state: 'refused',
      payment: entry.body,
      problem: entry.problem,
      attempts: entry.attempts,
      canCancel,
    };
  return { state: entry || intent ? 'unconfirmed' : 'unpaid', payment: entry?.body, canCancel };
}

async function findCharge(reference, signal) {
  const { data } = await api.get('payments', { query: { reference }, retry: false, signal });
  // A server that ignores the filter returns other orders' charges too.
  keepReceipt(data.find((charge) => charge.reference === reference));
  return receiptOf(reference);
}

export const canReachShop = () =>
  api.get('payments', { query: { limit: 1 }, retry: false }).then(
    () => true,
    () => false,
  );

export async function readOutbox() {
  const entries = await Promise.all((await outbox.list()).map(({ id }) => outbox.get(id)));
  return entries.filter(Boolean).map(({ id, state, body }) => ({ reference: id, state, payment: body }));
}

export async function readPastOrders(from) {
  try {
    return await api.paginate('orders', { query: { limit: 5 }, from }).page();
  } catch (error) {
    // The server no longer accepts this cursor, usually because it has expired.
    if (from && error.status === 400) return { ...(await readPastOrders()), hasRestarted: true };
    throw error;
  }
}
