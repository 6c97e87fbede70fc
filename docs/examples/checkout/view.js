// Draws what it is given, and decides nothing about a payment.
import { FAULTS, fieldErrorsOf, money, NOTICES, readAmount, STATES } from './words.js';

const $ = (selector) => document.querySelector(selector);
const form = $('#order');
let notice;

/** Strings become text nodes, so nothing from a server is read as HTML. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const badge = (state) => element('span', { className: `badge ${state}` }, state);

export function listen(actions) {
  form.onsubmit = (event) => {
    event.preventDefault();
    if (form.amount.readOnly) return showNotice('conflict');
    const { amount, error } = readAmount(form.amount.value);
    showNotice();
    if (!error)
      return actions.pay({ reference: form.reference.value, amount, currency: form.currency.value });
    showFieldError('amount', error);
    form.amount.focus();
  };
  form.oninput = ({ target }) => showFieldError(target.name);
  $('#cancel').onclick = () => actions.cancel(form.reference.value);
  $('#new-order').onclick = actions.newOrder;
  $('#first-page').onclick = actions.firstPage;
  $('#next-page').onclick = ({ detail }) => {
    // A third click shows that the second was not part of a double click after all.
    if (detail === 3) actions.nextPage();
    actions.nextPage();
  };
  $('#outbox').onclick = $('#receipts').onclick = ({ target }) => {
    if (!target.matches('button')) return;
    actions.open(target.id);
    form.amount.focus();
  };
  addEventListener('click', ignoreSecondClick, { capture: true });
}

/** A double click on a button is one press, however quickly the first was served. */
function ignoreSecondClick(event) {
  const isRepeat = event.target.id === 'next-page' ? event.detail === 2 : event.detail >= 2;
  if (!isRepeat || !event.target.matches('button')) return;
  event.preventDefault();
  event.stopPropagation();
}

const drawn = new Map();

/** Draws only what has changed, which spares what is being typed, and sees that the focus is not lost. */
const part = (draw) => (data) => {
  const text = JSON.stringify([data]);
  if (drawn.get(draw) === text) return;
  drawn.set(draw, text);
  const focused = document.activeElement;
  draw(data);
  if (focused.isConnected && !focused.hidden) return;
  const successor = document.getElementById(focused.id);
  (successor?.hidden === false ? successor : $('#status')).focus();
};

export function openOrder(reference) {
  drawn.clear();
  // This comes first, since a reset passes over a disabled option.
  fixFields(false);
  form.reset();
  form.reference.value = reference;
  showNotice();
  for (const stale of document.querySelectorAll('#status, #requests, #ledger')) stale.replaceChildren();
}

/** A disabled field would drop the focus. */
function fixFields(isFixed) {
  form.amount.readOnly = isFixed;
  for (const option of form.currency.options) option.disabled = isFixed && !option.selected;
}

export const showOrder = part(({ state, payment, problem, canCancel }) => {
  $('#status').replaceChildren(badge(state), ' ', STATES[state](payment && money(payment)));
  $('#cancel').hidden = !canCancel;
  // It stays true that a cancellation came too late while the payment goes on to be charged.
  if (canCancel || notice !== 'late') showNotice();

  const isFixed = !['unpaid', 'refused', 'unconfirmed'].includes(state);
  if (payment || isFixed) form.amount.value = payment?.amount ? (payment.amount / 100).toFixed(2) : '';
  if (payment?.currency) form.currency.value = payment.currency;
  fixFields(isFixed);
  const errors = problem ? fieldErrorsOf(problem, payment) : {};
  for (const field of ['amount', 'currency']) showFieldError(field, errors[field]);
});

function showFieldError(field, message = '') {
  form[field].ariaInvalid = message ? 'true' : null;
  $(`#${field}-error`).textContent = message;
}

export const currentNotice = () => notice;

export function showNotice(name) {
  notice = name;
  const isRepeated = name === 'conflict' && form.amount.readOnly;
  $('#notice').textContent = NOTICES[isRepeated ? 'repeated' : name] ?? '';
}

function paymentRow({ reference, state, payment }) {
  const label = element('span', { className: 'grow' }, money(payment), element('small', {}, reference));
  const button = element('button', { id: reference, ariaLabel: `Open ${reference}` }, 'Open');
  return element('li', {}, badge(state), label, button);
}

export const showOutbox = part((entries) => $('#outbox').replaceChildren(...entries.map(paymentRow)));

export const showReceipts = part((receipts) => {
  const rows = receipts.map((payment) =>
    paymentRow({ reference: payment.reference, state: 'paid', payment }),
  );
  $('#receipts').replaceChildren(...rows);
});

export const showLedger = part((ledger) => {
  const rows = (ledger?.requests ?? []).map(({ key, status, replayed, fault }) => {
    const events = [status, replayed && 'replayed', FAULTS[fault]];
    const shortKey = element('code', { title: key }, key.replaceAll('"', '').slice(0, 8));
    return element('li', {}, 'Key ', shortKey, `: ${events.filter(Boolean).join(', ') || 'under way'}`);
  });
  $('#requests').replaceChildren(...rows);
  $('#ledger').textContent = ledger
    ? `Requests: ${rows.length}. Charges in the database: ${ledger.charges}.`
    : 'The server cannot be reached.';
});

export function showPastOrders({ items, next, hasRestarted }) {
  const rows = items.map(({ id, status, total }) => {
    const cells = [id.slice(0, 8), status, money({ amount: total, currency: 'EUR' })];
    return element('tr', {}, ...cells.map((text) => element('td', {}, text)));
  });
  $('#orders').replaceChildren(...rows);
  $('#orders-error').textContent = hasRestarted ? 'The list had expired, so this is the first page.' : '';
  $('#next-page').ariaDisabled = next === null ? 'true' : null;
}

export function showPastOrdersFailure() {
  $('#orders-error').textContent = 'Your orders could not be loaded. They will show when you are online.';
}
