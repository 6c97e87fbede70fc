import { request as forward } from 'node:http';
import type { Page } from 'playwright-core';
import { useStage } from './stage.js';

/**
 * As `useStage`, with the API also at `/v1` on the page's own origin, where a cookie names the account.
 * `scripts` are served by their paths.
 */
export function useCookieStage(scripts: Record<string, string> = {}) {
  const setStage = useStage();
  return async () => {
    const stage = await setStage({
      listener(request, response) {
        const { method, url: path = '' } = request;
        if (path in scripts)
          return void response.writeHead(200, { 'content-type': 'text/javascript' }).end(scripts[path]);
        const account = /session=([^;]+)/.exec(request.headers.cookie ?? '')?.[1] ?? '';
        const headers = { ...request.headers, authorization: `Bearer ${account}` };
        const onward = forward(stage.proxy.url, { method, path, headers, agent: false }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        );
        request.pipe(onward).on('error', () => response.destroy());
      },
    });
    return {
      ...stage,
      /** Opens a tab, sets the cookie of every tab, and starts the account's outbox. */
      async signIn(account: string): Promise<Page> {
        const tab = await stage.openTab();
        await tab.evaluate((scope) => {
          // biome-ignore lint/suspicious/noDocumentCookie: it is set at once, in every browser.
          document.cookie = `session=${scope}`;
          const idempotency = { retention: 24 * 3600_000 };
          const client = createClient({ baseUrl: '/v1', scope, idempotency, store: indexedDbStore() });
          window.errors = [];
          window.outbox = createOutbox(client, { onError: (error) => errors.push(error.message) });
          outbox.start();
        }, account);
        return tab;
      },
    };
  };
}

export const queue = (tab: Page, reference: string) =>
  tab.evaluate((reference) => outbox.add('POST', 'payments', { json: payment(reference) }), reference);
