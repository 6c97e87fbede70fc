import { randomUUID } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import type { BrowserContext } from 'playwright-core';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { openDatabase, startApi } from '../../support/reference-api/index.js';
import { serve } from '../../support/socket-server.js';
import { appliedIn } from '../runtimes/backend.js';
import { useBrowser } from './browser.js';

/** esbuild resolves 'surefetch' through the package's exports, so this has `dist` as a user's bundler sees it. */
export function bundle(path: string, format: 'iife' | 'esm' = 'iife'): string {
  const entryPoints = [fileURLToPath(new URL(path, import.meta.url))];
  return buildSync({ entryPoints, bundle: true, format, write: false }).outputFiles[0].text;
}

interface StageOptions {
  /** Laid over CORS settings that are right. `false` sends no CORS headers. */
  cors?: object | false;
  /** Answers what the page asks of its own origin. */
  listener?: RequestListener;
  pageHeaders?: Record<string, string>;
}

/** Serves a page with this script at `/?`. */
export function site(script: string, { listener, pageHeaders }: StageOptions): RequestListener {
  return (request, response) => {
    if (request.url?.startsWith('/?')) {
      response.writeHead(200, { 'content-type': 'text/html', ...pageHeaders });
      response.end('<link rel="icon" href="data:,"><button>Pay</button><script src="/page.js"></script>');
    } else if (request.url === '/page.js') {
      response.writeHead(200, { 'content-type': 'text/javascript; charset=utf-8' }).end(script);
    } else if (listener) listener(request, response);
    else response.writeHead(404).end();
  };
}

/** The result sets one test's stage: a profile, a page to open, and the reference API on another origin. */
export function useStage() {
  const newProfile = useBrowser();
  const script = bundle('page.js');
  let db: Awaited<ReturnType<typeof openDatabase>>;
  beforeAll(async () => {
    db = await openDatabase();
  });
  afterAll(() => db?.close());

  return async (options: StageOptions = {}) => {
    const server = await startApi({ db, cors: options.cors !== false && { origin: '*', ...options.cors } });
    onTestFinished(server.close);
    const proxy = await startFaultProxy({ target: server.url });
    onTestFinished(proxy.close);
    const { url: origin } = await serve(site(script, options));
    const profile = await newProfile();
    const tenant = randomUUID();

    return {
      db,
      hooks: server.hooks,
      proxy,
      profile,
      origin,
      tenant,
      async openTab(tab: { host?: string; tenant?: string; profile?: BrowserContext } = {}) {
        const url = new URL(origin);
        url.hostname = tab.host ?? url.hostname;
        url.search = `${new URLSearchParams({ baseUrl: `${proxy.url}/v1`, tenant: tab.tenant ?? tenant })}`;
        const page = await (tab.profile ?? profile).newPage();
        await page.goto(url.href);
        return page;
      },
      /** The POSTs that left the browser. */
      posts: () => proxy.log.filter(({ method }) => method === 'POST'),
      applied: (account: string = tenant) => appliedIn(db, proxy, account),
    };
  };
}
