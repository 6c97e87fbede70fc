// Connects the page to the shop. It remembers only which order the tab shows.
import { readLedger, watchSwitches } from './lab.js';
import { retryPastOrders, showFirstPage, showNextPage } from './past-orders.js';
import { cancel, canReachShop, outbox, pay, readOrder, readOutbox, readReceipts } from './shop.js';
import * as view from './view.js';

const newReference = () => `order-${crypto.randomUUID().slice(-12)}`;

/** A reload stays on the tab's own order, and a new tab opens the one that was opened last. */
function openOrder(reference) {
  for (const storage of [sessionStorage, localStorage]) storage.setItem('order', reference);
  view.openOrder(reference);
  return refresh();
}

let lastRefresh = 0;

async function refresh() {
  const thisRefresh = ++lastRefresh;
  const reference = sessionStorage.getItem('order');
  // A slow result must not be drawn over a later one, or beside another order.
  const draw = (show) => (result) => thisRefresh === lastRefresh && show(result);
  view.showReceipts(readReceipts());
  await Promise.all([
    readOrder(reference).then(draw(view.showOrder)),
    readOutbox().then(draw(view.showOutbox)),
    readLedger(reference).then(draw(view.showLedger)),
  ]);
}

/** Shows a notice beside the order's new state, unless the tab has opened another order. */
async function explain(reference, notice) {
  await refresh();
  if (reference === sessionStorage.getItem('order')) view.showNotice(notice);
}

/** Success needs no message, since the order's state shows it. */
async function explainFailure(reference, change) {
  try {
    await change;
  } catch (error) {
    if (error.reason === 'conflict') await explain(reference, 'conflict');
    else await explain(reference, error.method === 'GET' ? 'unchecked' : 'failed');
  }
}

async function cancelOrder(reference) {
  if (!(await cancel(reference))) await explain(reference, 'late');
}

async function clearUncheckedNotice() {
  const isShown = () => view.currentNotice() === 'unchecked';
  if (isShown() && (await canReachShop()) && isShown()) view.showNotice();
}

const catchUp = () => Promise.all([refresh(), retryPastOrders(), clearUncheckedNotice()]);

view.listen({
  pay: (payment) => explainFailure(payment.reference, pay(payment)),
  cancel: (reference) => explainFailure(reference, cancelOrder(reference)),
  open: openOrder,
  newOrder: () => openOrder(newReference()),
  firstPage: showFirstPage,
  nextPage: showNextPage,
});
watchSwitches(catchUp);
addEventListener('online', catchUp);
outbox.subscribe(refresh);
outbox.start();
// The store reports its changes. Nothing reports that the server is back, so the page polls.
setInterval(() => document.hidden || catchUp(), 5000);

const lastOrder = sessionStorage.getItem('order') ?? localStorage.getItem('order');
await Promise.all([openOrder(lastOrder ?? newReference()), showFirstPage()]);
