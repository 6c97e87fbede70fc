import type { Workspace } from '../../lib/outbox.js';
import { syncTagOf } from '../../lib/sync-tag.js';

/** Only Chromium's browsers have `sync`, and TypeScript has no types for it yet. */
type Registration = ServiceWorkerRegistration & { sync?: { register(tag: string): Promise<void> } };

/** Asks the browser to wake the service worker once it is online, even if every tab has closed by then. */
export async function requestBackgroundSync({ account, outbox }: Workspace): Promise<void> {
  const { pending } = await outbox.stats();
  if (pending === 0) return;
  const registration: Registration | undefined = await navigator.serviceWorker?.ready;
  // The user may have turned Background Sync off. The entries are then sent while a tab is open.
  await registration?.sync?.register(syncTagOf(account)).catch(() => {});
}
