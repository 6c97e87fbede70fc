import { indexedDbStore } from 'surefetch/indexeddb';
import { createClient } from 'surefetch/lite';
import { createOutbox } from 'surefetch/outbox';

type SyncEvent = Event & { tag: string; waitUntil(work: Promise<void>): void };

// The same base URL, store and key settings as in the page.
const api = createClient({
  baseUrl: '/v1',
  idempotency: { retention: 24 * 3600_000 },
  store: indexedDbStore(),
});

async function drain(scope: string) {
  // It is never started, so it sends only while this scope is the last that a page has started.
  const outbox = createOutbox(api.extend({ scope }));
  const giveUpAt = Date.now() + 60_000;
  while ((await outbox.flush()).pending > 0) {
    // A sync that fails is run again later.
    if (!navigator.onLine || Date.now() > giveUpAt) throw new Error('Some entries are still pending.');
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

addEventListener('sync', (event) => {
  const sync = event as SyncEvent;
  if (sync.tag.startsWith('outbox:')) sync.waitUntil(drain(sync.tag.slice('outbox:'.length)));
});
