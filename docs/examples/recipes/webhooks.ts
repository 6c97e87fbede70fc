import { Webhook } from 'standardwebhooks';
import { createClient, ProblemError, type Store } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';

/** Your own table of endpoints. Accept only URLs that you are willing to call from inside your network. */
export interface Endpoints {
  secretOf(id: string): Promise<string>;
  /** Marks the endpoint, so that your code sends it no more events. */
  disable(id: string): Promise<void>;
}

export function createWebhooks(store: Store, endpoints: Endpoints) {
  // With no baseUrl, each entry has an absolute URL.
  const client = createClient({
    store,
    timeout: 15_000,
    // Standard Webhooks treats any 3xx as a failure, and follows none.
    redirect: 'manual',
    // The key is the message's id. Webhooks are delivered at least once, and receivers drop duplicates by id.
    idempotency: { header: 'webhook-id', format: 'bare', retention: Infinity, inProgress: () => false },
    // No immediate retries. The outbox's waits double from seconds to hours. Every error but a 410 is retried.
    retry: { limit: 0, baseDelay: 10_000, maxDelay: 12 * 3600_000, when: (error) => !isGone(error) },
    // Sign each attempt, because a receiver rejects an old timestamp.
    async auth({ scope = '', headers, body }) {
      const webhook = new Webhook(await endpoints.secretOf(scope));
      const now = new Date();
      return {
        'webhook-timestamp': `${Math.floor(now.getTime() / 1000)}`,
        'webhook-signature': webhook.sign(`${headers.get('webhook-id')}`, now, body as string),
      };
    },
  });

  const outbox = createOutbox(client, {
    scopes: 'all',
    // About three days.
    maxAttempts: 20,
    async onParked({ scope, id }) {
      const queue = outbox.scope(scope);
      if ((await queue.get(id))?.problem?.status !== 410) return;
      await endpoints.disable(scope);
      for (const entry of await queue.list({ state: 'pending' })) await queue.discard(entry.id);
    },
  });

  /** Each endpoint is a scope, so an endpoint that is down does not delay the others. */
  function send(endpoint: { id: string; url: string }, event: object, transaction?: object) {
    // Encode braces, or they would be read as a placeholder.
    const url = endpoint.url.replace(/[{}]/g, encodeURIComponent);
    return outbox.scope(endpoint.id).add('POST', url, { json: event, as: 'text', transaction });
  }

  return { outbox, send };
}

const isGone = (error: unknown) => error instanceof ProblemError && error.status === 410;
