// The script of the test page. What it puts on `window` is what the tests use inside `evaluate`.
import { byLink, createClient } from 'surefetch';
import { indexedDbStore } from 'surefetch/indexeddb';
import { createOutbox, later } from 'surefetch/outbox';
import { runStoreCase } from '../runtimes/programs/store-case.js';
import { summarize } from '../runtimes/programs/summarize.js';

const { baseUrl, tenant } = Object.fromEntries(new URLSearchParams(location.search));

const api = createClient({
  baseUrl,
  auth: ({ scope }) => `Bearer ${scope}`,
  scope: tenant,
  store: indexedDbStore(),
  idempotency: { retention: 24 * 3600_000 },
  retry: { baseDelay: 1, maxDelay: 20 },
});

const payment = (reference) => ({ amount: 1200, currency: 'EUR', reference });

/** Pays for an order under its intent. */
const pay = (order, options) =>
  summarize(api.request('POST', 'payments', { json: payment(order), intent: `pay:${order}`, ...options }));

Object.assign(window, { byLink, createClient, createOutbox, indexedDbStore, runStoreCase, summarize });
Object.assign(window, { api, later, pay, payment });
