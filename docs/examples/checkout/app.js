// Joins the page to the shop. Of an order, it remembers only which one the tab shows.
import { readLedger, watchSwitches } from './lab.js';
import { cancel, outbox, pay, readOrder, readOutbox, readPastOrders } from './shop.js';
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
  // A slow answer must not be drawn over a later one, or beside another order.
  const draw = (show) => (answer) => thisRefresh === lastRefresh && show(answer);
  await Promise.all([
    readOrder(reference).then(draw(view.showOrder)),
    readOutbox().then(draw(view.showOutbox)),
    readLedger(reference).then(draw(view.showLedger)),
  ]);
}

/** Success needs no message, since the order's state shows it. */
async function explainFailure(reference, change) {
  try {
    await change;
  } catch (error) {
    await refresh();
    if (reference !== sessionStorage.getItem('order')) return;
    if (error.reason === 'conflict') view.showNotice('conflict');
    else view.showNotice(error.method === 'GET' ? 'unchecked' : 'failed');
  }
}

let nextPage;
let retryPastOrders;

async function showPastOrders(from) {
  retryPastOrders = undefined;
  const page = await readPastOrders(from).catch(() => undefined);
  if (!page) {
    retryPastOrders = () => showPastOrders(from);
    return view.showPastOrdersFailure();
  }
  nextPage = page.next;
  view.showPastOrders(page.items, { isLast: nextPage === null });
}

const catchUp = () => Promise.all([refresh(), retryPastOrders?.()]);

view.listen({
  pay: (payment) => explainFailure(payment.reference, pay(payment)),
  cancel: (reference) => explainFailure(reference, cancel(reference)),
  open: openOrder,
  newOrder: () => openOrder(newReference()),
  firstPage: () => showPastOrders(),
  nextPage: () => nextPage !== null && showPastOrders(nextPage),
});
watchSwitches(catchUp);
addEventListener('online', catchUp);
outbox.subscribe(refresh);
outbox.start();
// The store tells of its changes. A server that has come back does not.
setInterval(() => document.hidden || catchUp(), 5000);

const lastOrder = sessionStorage.getItem('order') ?? localStorage.getItem('order');
await Promise.all([openOrder(lastOrder ?? newReference()), showPastOrders()]);
