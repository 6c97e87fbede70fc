import { Webhook } from 'standardwebhooks';
import { createClient, ProblemError, type Store } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';

/** Your own table of endpoints. Accept only URLs that you are willing to call from inside your network. */
export interface Endpoints {
  secretOf(id: string): Promise<string>;
  /** No more events are to be sent to it. */
  disable(id: string): Promise<void>;
}

export function createWebhooks(store: Store, endpoints: Endpoints) {
  // With no baseUrl, each entry has a whole URL.
  const client = createClient({
    store,
    timeout: 15_000,
    // Standard Webhooks treats any 3xx as a failure, and follows none.
    redirect: 'manual',
    // The key is the message's id, by which a receiver knows a repeat. At least once is what a webhook promises.
    idempotency: { header: 'webhook-id', format: 'bare', retention: Infinity, inProgress: () => false },
    // One attempt for each turn, and waits that double from seconds to hours. Only a 410 is final.
    retry: { limit: 0, baseDelay: 10_000, maxDelay: 12 * 3600_000, when: (error) => !isGone(error) },
    // Signed for each attempt, since a receiver refuses an old timestamp.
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
    // Some three days.
    maxAttempts: 20,
    async onParked({ scope, id }) {
      const queue = outbox.scope(scope);
      if ((await queue.get(id))?.problem?.status !== 410) return;
      await endpoints.disable(scope);
      for (const entry of await queue.list({ state: 'pending' })) await queue.discard(entry.id);
    },
  });

  /** Each endpoint is a scope, so one that is down holds up no other. */
  function send(endpoint: { id: string; url: string }, event: object, transaction?: object) {
    // In a path, braces would name a param.
    const url = endpoint.url.replace(/[{}]/g, encodeURIComponent);
    return outbox.scope(endpoint.id).add('POST', url, { json: event, as: 'text', transaction });
  }

  return { outbox, send };
}

const isGone = (error: unknown) => error instanceof ProblemError && error.status === 410;
