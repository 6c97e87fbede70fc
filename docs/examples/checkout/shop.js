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
  // These three, and `canSend` below, are for trying faults without a long wait. A real shop leaves them out.
  plugins: [faultSwitches],
  timeout: 3000,
  retry: { maxDelay: 3000 },
});

export const outbox = createOutbox(api, { canSend: () => !isSwitchedOffline(), onError: reportError });

// An order's reference is its entry's id, and names its intent. The intent outlives the entry.
const intentOf = (reference) => `pay:${reference}`;

/** Tabs take turns to change an order, so that none acts on an entry that another has just changed. */
const changeOrder = (reference, change) =>
  navigator.locks.request(reference, async () => change(await outbox.get(reference)));

/** Online or not, every payment goes through the outbox. Paying again is the same payment. */
export function pay(payment) {
  const { reference } = payment;
  return changeOrder(reference, async (entry) => {
    if (entry?.state !== 'parked')
      return outbox.add('POST', 'payments', { json: payment, id: reference, intent: intentOf(reference) });
    if (entry.outcome === 'not-applied') return outbox.retry(reference, { json: payment });
    // After a lost answer, only the server can say that a new payment would not be a second one.
    if (await findCharge(reference)) return outbox.discard(reference);
    return outbox.retry(reference, { json: payment, force: true });
  });
}

/** Takes back a payment that is parked or not yet sent. */
export function cancel(reference) {
  return changeOrder(reference, async (entry) => {
    if (entry?.outcome === 'not-applied') return outbox.discard(reference);
    if (entry?.state !== 'parked') return false;
    if (!(await findCharge(reference))) await api.intents.forget(intentOf(reference));
    return outbox.discard(reference);
  });
}

/** Works out an order's state from the store and the server. Nothing else keeps it. */
export async function readOrder(reference) {
  // In this order, since a delivery marks the intent as done before it deletes the entry.
  const entry = await outbox.get(reference);
  const intent = await api.intents.get(intentOf(reference));
  if (entry?.state === 'pending') {
    if (entry.outcome === 'not-applied') return { state: 'queued', payment: entry.body, canCancel: true };
    return { state: entry.sending && !entry.lastError ? 'sending' : 'retrying', payment: entry.body };
  }

  // Without an answer from the server, the store alone says less, but nothing untrue.
  const charge = intent && (await findCharge(reference).catch(() => undefined));
  const canCancel = entry !== undefined;
  if (charge || intent?.state === 'done') return { state: 'paid', payment: charge };
  // `attempts` tells a second refusal from the first.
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

async function findCharge(reference) {
  const { data } = await api.get('payments', { query: { reference }, retry: false });
  return data[0];
}

export async function readOutbox() {
  const entries = await Promise.all((await outbox.list()).map(({ id }) => outbox.get(id)));
  return entries.filter(Boolean).map(({ state, body }) => ({ state, payment: body }));
}

export const readPastOrders = (from) => api.paginate('orders', { query: { limit: 5 }, from }).page();
