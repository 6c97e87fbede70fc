import type { Outbox } from 'surefetch/outbox';

type Registration = ServiceWorkerRegistration & { sync?: { register(tag: string): Promise<void> } };

/** `scope` is that of the outbox's client. */
export async function syncInBackground(outbox: Outbox, scope: string) {
  await navigator.serviceWorker.register('/service-worker.js');
  const { sync }: Registration = await navigator.serviceWorker.ready;
  async function askForSync() {
    if ((await outbox.stats()).pending > 0) await sync?.register(`outbox:${scope}`);
  }
  outbox.subscribe(askForSync);
  await askForSync();
}
