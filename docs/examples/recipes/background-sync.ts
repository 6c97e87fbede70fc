import type { Outbox } from 'surefetch/outbox';

type Registration = ServiceWorkerRegistration & { sync?: { register(tag: string): Promise<void> } };

export async function syncInBackground(outbox: Outbox) {
  await navigator.serviceWorker.register('/service-worker.js');
  const { sync }: Registration = await navigator.serviceWorker.ready;
  async function askForSync() {
    if ((await outbox.stats()).pending > 0) await sync?.register('outbox');
  }
  outbox.subscribe(askForSync);
  await askForSync();
}
