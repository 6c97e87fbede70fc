import { readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { beforeAll, expect, test } from 'vitest';
import { serve } from '../../support/socket-server.js';
import { useBrowser } from './browser.js';
import { site } from './stage.js';

// Runs the examples of docs/guide/react.md as they are printed, with the real React and TanStack Query.

const newProfile = useBrowser();
const soon = <T>(read: () => T) => expect.poll(read, { timeout: 20_000 });

const guide = readFileSync(new URL('../../../docs/guide/react.md', import.meta.url), 'utf8');
const examples = Array.from(guide.matchAll(/^```tsx?\n(.*?)^```/gms), ([, code]) => code);

const APP = `
  import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
  import { createRoot } from 'react-dom/client';
  import { api } from 'guide:api';
  import { queryClient } from 'guide:queryClient';
  import { Orders } from 'guide:Orders';
  import { OrderForm } from 'guide:OrderForm';
  import { PhotoUpload } from 'guide:PhotoUpload';

  // The shortest backoff.
  Math.random = () => 0;
  const withOwnRetries = new QueryClient({ defaultOptions: { queries: { retryDelay: 0 } } });
  Object.assign(window, { api, queryClient });
  createRoot(document.body.appendChild(document.createElement('main'))).render(
    <QueryClientProvider client={location.search === '?retries' ? withOwnRetries : queryClient}>
      <Orders />
      <OrderForm />
      <PhotoUpload />
    </QueryClientProvider>,
  );
`;

/** The example that exports `name`. Like the type checker, it gives each example the client. */
function moduleOf(name: string) {
  const code = examples.find((example) => new RegExp(`^export \\w+ ${name}\\b`, 'm').test(example));
  return name === 'api' ? code : `import { api } from 'guide:api';\n${code}`;
}

let script: string;
beforeAll(async () => {
  const source = { loader: 'tsx', resolveDir: fileURLToPath(new URL('.', import.meta.url)) } as const;
  const { outputFiles } = await build({
    stdin: { ...source, contents: APP },
    bundle: true,
    jsx: 'automatic',
    write: false,
    plugins: [
      {
        name: 'guide',
        setup({ onResolve, onLoad }) {
          onResolve({ filter: /^guide:/ }, ({ path }) => ({ path: path.split(':')[1], namespace: 'guide' }));
          onLoad({ filter: /./, namespace: 'guide' }, ({ path }) => ({
            ...source,
            contents: moduleOf(path),
          }));
        },
      },
    ],
  });
  script = outputFiles[0].text;
});

/** A shop with five orders, two to a page. `failing` gives a route a status to fail with. */
function createShop() {
  const shop = {
    orders: ['a', 'b', 'c', 'd', 'e'].map((item) => ({ id: item, item })),
    photos: [] as Buffer[],
    log: [] as string[],
    failing: {} as Record<string, number>,
    token: 0,
    holdPhotos: undefined as Promise<void> | undefined,
    count: (route: string) => shop.log.filter((seen) => seen === route).length,
    async listener(request: IncomingMessage, response: ServerResponse) {
      const { pathname, searchParams } = new URL(request.url, 'http://shop.test');
      const route = `${request.method} ${pathname}`;
      shop.log.push(route);
      const [status, body] = await respond(route, searchParams, request, await buffer(request));
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    },
  };

  async function respond(route: string, query: URLSearchParams, { headers }: IncomingMessage, body: Buffer) {
    if (route === 'GET /login') return [200, {}];
    if (route === 'POST /api/orders' && JSON.parse(`${body}`).item) {
      shop.orders.unshift({ id: 'new', ...JSON.parse(`${body}`) });
    }
    if (shop.failing[route]) return [shop.failing[route], {}];
    if (route === 'POST /auth/refresh') return [200, { access_token: ++shop.token }];
    if (headers.authorization !== `Bearer ${shop.token}`) return [401, {}];
    if (route === 'POST /api/photos') {
      await shop.holdPhotos;
      return [201, { id: shop.photos.push(body) }];
    }
    if (route === 'POST /api/orders') {
      const errors = [{ pointer: '#/item', detail: 'Name an item.' }];
      return JSON.parse(`${body}`).item
        ? [201, shop.orders[0]]
        : [422, { detail: 'Check the form.', errors }];
    }
    const end = Number(query.get('cursor')) + 2;
    return [
      200,
      { data: shop.orders.slice(end - 2, end), next_cursor: end < shop.orders.length ? `${end}` : null },
    ];
  }
  return shop;
}

async function openApp({ failing = {}, search = '?tab=1' } = {}) {
  const shop = createShop();
  shop.failing = failing;
  const { url } = await serve(site(script, { listener: shop.listener }));
  const tab = await (await newProfile()).newPage();
  await tab.goto(`${url}/${search}`, { waitUntil: 'commit' });
  return {
    shop,
    tab,
    url,
    rows: () => soon(() => tab.locator('li').allTextContents()),
    alerts: () => soon(() => tab.getByRole('alert').allTextContents()),
    press: (name: string) => tab.getByRole('button', { name }).click(),
  };
}

test('the list follows next_cursor to its end, and its cache can be persisted', async () => {
  const { shop, tab, rows, press } = await openApp();
  await press('Load more');
  await rows().toEqual(['a', 'b', 'c', 'd']);
  await press('Load more');
  await rows().toEqual(['a', 'b', 'c', 'd', 'e']);

  expect(await tab.getByRole('button', { name: 'Load more' }).count()).toBe(0);
  expect(shop.count('GET /api/orders')).toBe(3);
  const persisted = await tab.evaluate(() => structuredClone(queryClient.getQueryData(['orders'])));
  expect(persisted.pages.at(-1)).toEqual({ items: [{ id: 'e', item: 'e' }], next: null });
});

test.each([
  ['off', '?tab=1', 4],
  ['on', '?retries', 16],
])(
  "with TanStack's retries %s, the page %s sends %i requests for a failing query",
  async (_, search, requests) => {
    const { shop, alerts } = await openApp({ failing: { 'GET /api/orders': 500 }, search });
    await alerts().toEqual(['The orders could not be loaded.']);
    expect(shop.count('GET /api/orders')).toBe(requests);
  },
);

test('calls that meet an expired token share one refresh', async () => {
  const { shop, tab, rows } = await openApp();
  await rows().toEqual(['a', 'b']);
  shop.token++;

  const pages = await tab.evaluate(() => Promise.all([1, 2, 3].map((n) => api.get(`orders?n=${n}`))));
  expect(pages.map(({ next_cursor }) => next_cursor)).toEqual(['2', '2', '2']);
  expect(shop.count('POST /auth/refresh')).toBe(2);
});

test.each(['POST /auth/refresh', 'GET /api/orders'])(
  'a lasting 401 to %s leads to the login page',
  async (route) => {
    const { tab, url } = await openApp({ failing: { [route]: 401 } });
    await soon(() => tab.url()).toBe(`${url}/login?next=%2F%3Ftab%3D1`);
  },
);

test('a refresh that gets a 503 signs nobody out, and the next call tries again', async () => {
  const { shop, tab, rows, alerts } = await openApp({ failing: { 'POST /auth/refresh': 503 } });
  await alerts().toEqual(['The orders could not be loaded.']);
  shop.failing = {};

  await tab.evaluate(() => queryClient.refetchQueries());
  await rows().toEqual(['a', 'b']);
  expect(shop.count('GET /login')).toBe(0);
});

test('the form shows a field error, and clears it when the order is placed', async () => {
  const { tab, rows, alerts, press } = await openApp();
  await press('Place order');
  await alerts().toEqual(['Check the form.']);
  expect(await tab.locator('#item-error').textContent()).toBe('Name an item.');

  await tab.getByLabel('Item').fill('lamp');
  await press('Place order');
  await rows().toEqual(['lamp', 'a']);
  expect(await tab.locator('#item-error').textContent()).toBe('');
});

test('after a 502, the form says that the order may exist, and the list shows it once', async () => {
  const { shop, tab, rows, alerts, press } = await openApp({ failing: { 'POST /api/orders': 502 } });
  await tab.getByLabel('Item').fill('lamp');
  await press('Place order');

  await alerts().toEqual(['Your order may have been placed. Check the list before you try again.']);
  await rows().toEqual(['lamp', 'a']);
  expect(shop.count('POST /api/orders')).toBe(1);
});

test('an upload shows its progress, and arrives whole', async () => {
  const { shop, tab } = await openApp();
  let release: () => void;
  shop.holdPhotos = new Promise((resolve) => (release = resolve));
  const photo = Buffer.alloc(300_000, 'photo');
  await tab.getByLabel('Photo').setInputFiles({ name: 'a.jpg', mimeType: 'image/jpeg', buffer: photo });

  await soon(() => tab.locator('progress').getAttribute('value')).toBe('1');
  release();
  await soon(() => tab.getByRole('status').textContent()).toBe('Uploaded.');
  expect(shop.photos.map((body) => body.includes(photo))).toEqual([true]);
});
