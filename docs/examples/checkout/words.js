// What the page says, and how it reads an amount.

/** It never throws, since it is also given what is stored, and one bad entry must not break the page. */
export function money(payment) {
  try {
    return (payment.amount / 100).toLocaleString('en', { style: 'currency', currency: payment.currency });
  } catch {
    return 'an unknown amount';
  }
}

/** Returns the amount in cents, or what is wrong with it. Nothing is rounded or guessed: 1,250 may mean 1.25. */
export function readAmount(text) {
  const typed = text.trim();
  const match = /^(\d{0,7})(?:[.,](\d{0,2}))?$/.exec(typed);
  if (/^\d{8,}([.,]\d*)?$/.test(typed)) return { error: 'That amount is too large.' };
  if (!match && /^\d[\d.,\s]*$/.test(typed))
    return { error: 'Use at most two decimals and no thousands separator, as in 1250.50.' };
  const amount = match && Number(match[1] + (match[2] ?? '').padEnd(2, '0'));
  return amount ? { amount } : { error: 'Enter an amount above zero, such as 42.50.' };
}

/** The server's rejection, by the field that it is about. */
export function fieldErrorsOf({ type, extensions, fieldErrors }, { currency }) {
  if (type.endsWith('/out-of-credit'))
    return { amount: `That is more than your credit of ${money({ amount: extensions.balance, currency })}.` };
  const messages = {
    amount: 'We cannot take that amount.',
    currency: currency ? `We do not take ${currency}. Choose another currency.` : 'Choose a currency.',
  };
  return Object.fromEntries(fieldErrors.map(({ path: [field] }) => [field, messages[field]]));
}

/** For each state of an order, given its amount. */
export const STATES = {
  unpaid: () => 'Nothing has been charged.',
  queued: (sum) => `Your payment of ${sum} is saved. It will be sent when this page is open and online.`,
  sending: (sum) => `Your payment of ${sum} is on its way. It is safe to reload.`,
  retrying: (sum) =>
    `The shop has not confirmed your payment of ${sum} yet. We keep trying, and you will not be charged twice.`,
  paid: (sum) => (sum ? `You were charged ${sum}.` : 'The amount will show when the shop can be reached.'),
  refused: (sum) => `The shop refused your payment of ${sum}. Correct it and pay again.`,
  unconfirmed: () =>
    'A payment was started, and the shop has not confirmed it. Paying again will not charge you twice.',
};

export const NOTICES = {
  repeated: 'This order has its payment already, so no second one was made.',
  conflict: 'This order was first sent with another amount or currency. Pay that, or start a new order.',
  unchecked:
    'We must first ask the shop about your earlier payment, and cannot reach it. Try again when you are online.',
  late: 'It was too late to cancel. The payment had already been sent.',
  failed: 'Something went wrong on this device. Paying again will not charge you twice.',
};

export const FAULTS = {
  'drop-response': 'connection dropped',
  stall: 'stalled',
  'cut-body': 'truncated',
  429: '429 from the proxy',
  503: '503 from the proxy',
};
