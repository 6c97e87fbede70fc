// All that touches the DOM. The use of surefetch is in app.js.

const $ = (selector) => document.querySelector(selector);
const form = $('#order');
export const offline = $('#offline');
export const noRetries = $('#no-retries');

/** Strings become text nodes, so nothing from a server is read as HTML. */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const badge = (state) => element('span', `badge ${state}`, state);
const money = (cents, currency) =>
  (cents / 100).toLocaleString('en', { style: 'currency', currency, minimumFractionDigits: 2 });

export function listen(actions) {
  form.onsubmit = (event) => {
    event.preventDefault();
    clearTrace();
    const { reference, amount, currency } = Object.fromEntries(new FormData(form));
    actions.pay({ reference, amount: Math.round(amount * 100), currency });
  };
  $('#new-order').onclick = actions.newOrder;
  $('#first-page').onclick = actions.firstPage;
  $('#next-page').onclick = actions.nextPage;
  offline.onchange = actions.offline;
  window.onunhandledrejection = ({ reason }) => {
    $('#alert').textContent = reason.message;
  };
}

export const faults = () =>
  Array.from(document.querySelectorAll('[name=fault]:checked'), ({ value }) => value);

function clearTrace() {
  for (const part of document.querySelectorAll('#attempts, #ledger, #alert, .error')) part.replaceChildren();
  for (const field of form.elements) field.ariaInvalid = null;
}

export function showOrder({ reference, amount, currency }) {
  clearTrace();
  form.reference.value = reference;
  form.amount.value = (amount / 100).toFixed(2);
  form.currency.value = currency;
}

/** The label and the advice for an outcome, for the state of a stored intent, and for the rest. */
const RESULTS = {
  applied: ['applied', 'Paid. Pay again, and the server replays its answer.'],
  'not-applied': ['not-applied', 'Nothing was charged. Correct the form and pay again.'],
  unknown: ['unknown', 'It may have been charged. Paying again is safe: the key is kept.'],
  done: ['applied', 'This order is paid.'],
  pending: ['unknown', 'This payment was cut off. Pay again when online to find out.'],
  queued: ['queued', 'Handed to the outbox, which sends it when online.'],
  sending: ['sending', 'Reload now, if you like.'],
  unpaid: ['unpaid', 'Turn on some faults, and pay.'],
};

export function showResult(result, { key = 'none', message = '' } = {}) {
  const [label, advice] = RESULTS[result];
  $('#outcome').replaceChildren(badge(label));
  $('#advice').textContent = advice;
  $('#message').textContent = message;
  $('#key').textContent = key;
}

export function addAttempt(attempt, text) {
  $('#attempts').append(Object.assign(element('li', '', text), { value: attempt }));
}

export function showFieldErrors(fieldErrors) {
  for (const { path, detail } of fieldErrors) {
    form.elements[path[0]].ariaInvalid = 'true';
    $(`#${path[0]}-error`).textContent = detail;
  }
}

export function showLedger({ posts, charges }) {
  $('#ledger').textContent = `POSTs on the wire: ${posts}. Charges in the database: ${charges}.`;
}

function outboxRow({ reference, amount, currency }, state, ...rest) {
  const label = element('span', 'entry', `${reference}, ${money(amount, currency)}`);
  return element('li', '', badge(state), label, ...rest);
}

let shownEntries;
export function showOutbox(entries, discard) {
  // Drawing the same list again would take the focus from its buttons.
  if (shownEntries === JSON.stringify(entries)) return;
  shownEntries = JSON.stringify(entries);
  const rows = entries.map(({ id, meta, state, reason, problem }) => {
    if (state === 'pending') return outboxRow(meta, state);
    const button = Object.assign(element('button', '', 'Discard'), { onclick: () => discard(id) });
    return outboxRow(meta, state, element('small', 'grow', problem?.title ?? reason), button);
  });
  $('#outbox').replaceChildren(...rows);
}

export function addDelivered(payment) {
  $('#delivered').prepend(outboxRow(payment, 'delivered'));
}

export function showOrders(orders, { isFirst, isLast }) {
  const rowOf = ({ id, status, total }) =>
    element(
      'tr',
      '',
      ...[id.slice(0, 8), status, money(total, 'EUR')].map((text) => element('td', '', text)),
    );
  $('#orders').replaceChildren(...orders.map(rowOf));
  $('#first-page').disabled = isFirst;
  $('#next-page').disabled = isLast;
}
