import { createClient, ProblemError, RequestError } from 'surefetch';
import { indexedDbStore } from 'surefetch/indexeddb';
import { createOutbox } from 'surefetch/outbox';
import * as view from './view.js';

// server.js fills in API_URL and TENANT.
const api = createClient({
  baseUrl: API_URL,
  scope: TENANT,
  auth: ({ scope }) => `Bearer ${scope}`,
  idempotency: { retention: 24 * 3600_000 },
  store: indexedDbStore(),
  // Short, so that you need not wait long for a stall.
  timeout: 3000,
});
/** The example's own server, which works the fault switches and reads the database. */
const backstage = createClient({ baseUrl: '/' });

// The order outlives the page, as its key does: after a reload, Pay sends the same request again.
const loadOrder = () => JSON.parse(localStorage.getItem('order'));
const saveOrder = (order) => localStorage.setItem('order', JSON.stringify(order));
const intentOf = ({ reference }) => `pay:${reference}`;

function startOrder() {
  const reference = `order-${Date.now().toString(36)}`;
  saveOrder({ payment: { reference, amount: 4200, currency: 'EUR' } });
}

async function showOrder() {
  const { payment, queued } = loadOrder();
  view.showOrder(payment);
  const intent = await api.intents.get(intentOf(payment));
  view.showResult(queued ? 'queued' : (intent?.state ?? 'unpaid'), { key: intent?.key });
}

async function pay(payment) {
  const { queued } = loadOrder();
  // An intent and an outbox entry each have a key of their own, so an order must never take both roads.
  if (queued) return view.showResult('queued');
  const intent = await api.intents.get(intentOf(payment));
  if (!intent) saveOrder({ payment });
  if (!isOffline()) return payNow(payment);
  if (!intent) return payLater(payment);
  view.showResult(intent.state, { key: intent.key, message: 'Nothing was sent, as you are offline.' });
}

async function payNow(payment) {
  view.showResult('sending');
  await backstage.put('faults', { json: view.faults() });
  try {
    const { attempts, status, replayed, idempotencyKey } = await api.request('POST', 'payments', {
      json: payment,
      intent: intentOf(payment),
      retry: { limit: view.noRetries.checked ? 0 : 5 },
      onRetry: ({ attempt, error, delay }) =>
        view.addAttempt(attempt, `${whyOf(error)}, waiting ${delay} ms`),
    });
    view.addAttempt(attempts, `${status}${replayed ? ', replayed' : ''}`);
    view.showResult('applied', { key: idempotencyKey });
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    if (error.attempts > 0) view.addAttempt(error.attempts, whyOf(error));
    view.showResult(error.outcome, { key: error.idempotencyKey, message: error.message });
    if (error instanceof ProblemError) view.showFieldErrors(error.fieldErrors);
  }
  const ledger = await backstage.get('ledger/{reference}', { params: { reference: payment.reference } });
  // Faults that this payment did not meet are not for the order list.
  await backstage.put('faults', { json: [] });
  view.showLedger(ledger);
}

const whyOf = (error) => (error instanceof ProblemError ? `${error.status} ${error.title}` : error.name);

// The outbox, for payments made offline.

const isOffline = () => view.offline.checked || !navigator.onLine;
const outbox = createOutbox(api, { onDelivered: ({ meta }) => view.addDelivered(meta) });

async function payLater(payment) {
  // Marked first: a tab that closes in between leaves the order unpaid, never paid twice.
  saveOrder({ payment, queued: true });
  try {
    await outbox.add('POST', 'payments', { json: payment, id: payment.reference, meta: payment });
  } catch (error) {
    saveOrder({ payment });
    throw error;
  }
  view.showResult('queued');
}

function applyOfflineSwitch() {
  localStorage.setItem('offline', view.offline.checked);
  return view.offline.checked ? outbox.stop() : outbox.start();
}

/** Polls, since another tab may change the outbox too. */
async function watchOutbox() {
  const entries = await Promise.all((await outbox.list()).map(({ id }) => outbox.get(id)));
  view.showOutbox(entries.filter(Boolean), (id) => outbox.discard(id));
  setTimeout(watchOutbox, 300);
}

// The order list, a page at a time.

let nextPage;
async function showPage(from) {
  const { items, next } = await api.paginate('orders', { query: { limit: 5 }, from }).page();
  nextPage = next;
  view.showOrders(items, { isFirst: from === undefined, isLast: next === null });
}

view.listen({
  pay,
  newOrder() {
    startOrder();
    return showOrder();
  },
  firstPage: () => showPage(),
  nextPage: () => showPage(nextPage),
  offline: applyOfflineSwitch,
});

if (!loadOrder()) startOrder();
view.offline.checked = localStorage.getItem('offline') === 'true';
await Promise.all([showOrder(), showPage(), applyOfflineSwitch(), watchOutbox()]);
