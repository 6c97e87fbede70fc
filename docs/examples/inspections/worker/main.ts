import { accountOf } from '../lib/sync-tag.js';
import { cacheAppShell, deleteOldAppShells, fromAppShell, isInAppShell } from './app-shell.js';
import { sendOutbox } from './send-outbox.js';

declare const self: ServiceWorkerGlobalScope;

/** TypeScript has no types for Background Sync yet. */
type SyncEvent = ExtendableEvent & { tag: string };

self.addEventListener('install', (event) => {
  event.waitUntil(cacheAppShell().then(() => self.skipWaiting()));
});

self.addEventListener('activate', (event) => {
  event.waitUntil(deleteOldAppShells());
});

self.addEventListener('fetch', (event) => {
  // API requests go straight to the network, so that surefetch sees what really happened to them.
  if (isInAppShell(event.request)) event.respondWith(fromAppShell(event.request));
});

self.addEventListener('sync', (event) => {
  const sync = event as SyncEvent;
  const account = accountOf(sync.tag);
  if (account) sync.waitUntil(sendOutbox(account));
});
