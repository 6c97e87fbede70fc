import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { serve } from '../../support/socket-server.js';
import { useBrowser } from './browser.js';
import { bundle, site } from './stage.js';

const newProfile = useBrowser();

test('toFetch on lite retries a read, and does not repeat a write that is in doubt', async () => {
  const seen: string[] = [];
  const statuses = [503, 200, 502];
  async function listener(request, response) {
    seen.push(`${request.method} ${request.url} ${(await text(request)).includes('lamp')}`);
    response.writeHead(statuses.shift() ?? 201).end('{ "from": "the server" }');
  }
  const { url } = await serve(site(bundle('to-fetch-page.js'), { listener }));
  const tab = await (await newProfile()).newPage();
  await tab.goto(`${url}/?`);

  const results = await tab.evaluate(async () => {
    const body = new FormData();
    body.set('item', 'lamp');
    const order = () => sdkFetch(new Request('/api/orders', { method: 'POST', body }));
    const describe = async (response) => [
      response.status,
      await response.text(),
      outcomeOf(response) ?? null,
    ];
    return {
      read: await sdkFetch('/api/orders').then(describe),
      write: await order().then(describe),
      repeat: await order().catch((error) => [error.name, outcomeOf(error)]),
    };
  });

  expect(results).toEqual({
    read: [200, '{ "from": "the server" }', null],
    write: [502, '{ "from": "the server" }', 'unknown'],
    repeat: ['TypeError', 'unknown'],
  });
  expect(seen).toEqual(['GET /api/orders false', 'GET /api/orders false', 'POST /api/orders true']);
});
