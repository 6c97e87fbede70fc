// Added to the test page by the tests of long transfers.
import { createClient } from 'surefetch';
import { indexedDbStore } from 'surefetch/indexeddb';
import { createOutbox } from 'surefetch/outbox';
import { download, events } from 'surefetch/streams';
import { xhrTransport } from 'surefetch/xhr';

const { baseUrl, tenant } = Object.fromEntries(new URLSearchParams(location.search));

const api = createClient({
  baseUrl,
  transport: xhrTransport(),
  auth: ({ scope }) => `Bearer ${scope}`,
  scope: tenant,
  store: indexedDbStore(),
  idempotency: { retention: 24 * 3600_000 },
  retry: { baseDelay: 1, maxDelay: 20 },
});

const pay = (order, options) =>
  summarize(api.request('POST', 'payments', { json: payment(order), intent: `pay:${order}`, ...options }));

async function sha256(body) {
  const digest = await crypto.subtle.digest('SHA-256', await new Response(body).arrayBuffer());
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** A form with a file of 10 MB. */
function receipt() {
  const parts = Array.from({ length: 160 }, () => crypto.getRandomValues(new Uint8Array(2 ** 16)));
  const body = new FormData();
  body.set('reference', 'scan');
  body.set('file', new File(parts, 'scan.bin'));
  return body;
}

Object.assign(window, { api, createOutbox, download, events, pay, receipt, sha256 });
