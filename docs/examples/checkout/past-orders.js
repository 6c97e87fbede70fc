// Pages through the past orders. Only the page that was requested last is drawn.
import { readPastOrders } from './shop.js';
import * as view from './view.js';

let shownPage;
/** A promise of the page that was requested last. */
let wantedPage;
let failedLoad;

async function show(load) {
  failedLoad = undefined;
  const loading = load();
  wantedPage = loading;
  const page = await loading.catch(() => undefined);
  if (loading !== wantedPage) return;
  if (!page) {
    failedLoad = load;
    return view.showPastOrdersFailure();
  }
  shownPage = page;
  view.showPastOrders(page);
}

export const showFirstPage = () => show(() => readPastOrders());

/** Continues from the page that was requested last, so a click counts while that page is still loading. */
export function showNextPage() {
  const previous = wantedPage.catch(() => shownPage);
  return show(async () => {
    const page = await previous;
    return page?.next === null ? page : readPastOrders(page?.next);
  });
}

export const retryPastOrders = () => failedLoad && show(failedLoad);
