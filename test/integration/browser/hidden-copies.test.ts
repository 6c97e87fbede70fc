import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { createServer, declined, handled, lost, RETENTION } from '../../rules/server.js';
import { reply } from '../../support/mock-api.js';
import { serve } from '../../support/socket-server.js';
import { useStage } from './stage.js';

// When a reused connection drops before any answer, the browser sends the request again by itself. No test
// here retries, so every request beyond those that it asks for is the browser's own.

const setStage = useStage();

/** A page with `shop`, a client of an API on the page's own origin whose connection is already open. */
async function openShop({ keysInBody = false } = {}) {
  const server = createServer();
  const stage = await setStage({
    async listener(request, response) {
      const { method, headers } = request;
      if (request.url === '/v1/open') return response.end();
      const received = { method, key: headers['idempotency-key'] ?? null, text: await text(request) };
      const answer = await server.receive(received).catch(() => undefined);
      if (!answer) return response.destroy();
      response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
    },
  });
  const tab = await stage.openTab();
  await tab.evaluate(
    async (idempotency) => {
      window.shop = api.extend({ baseUrl: '/v1', retry: false, idempotency });
      window.outbox = createOutbox(shop);
      window.buy = (json = 1) => summarize(shop.request('POST', 'orders', { json, intent: 'order' }));
      window.flush = () => outbox.flush({ now: true }).then(() => outbox.get('order'));
      await shop.get('open');
    },
    { retention: RETENTION, field: keysInBody ? 'request_id' : undefined },
  );

  const queue = (method = 'POST') =>
    tab.evaluate((method) => outbox.add(method, 'orders', { id: 'order', json: {} }).then(flush), method);
  async function elapse(ms) {
    if (ms >= RETENTION) server.forgetKeys();
    await tab.evaluate((ms) => {
      const { now } = Date;
      Date.now = () => now() + ms;
    }, ms);
  }
  return { server, tab, queue, elapse };
}

describe.each([
  ['401', [reply(401), reply(401)]],
  ['429', [reply(429)]],
  ['403 that names a wait', [reply(403, {}, { 'retry-after': '1' })]],
])('an entry whose hidden copy gets a %s', (_, refusals) => {
  async function leaveInDoubt() {
    const shop = await openShop();
    shop.server.play(lost(), ...refusals);
    const entry = await shop.queue();

    expect(entry).toMatchObject({ state: 'pending', outcome: 'unknown', attempts: refusals.length });
    expect(shop.server.received).toHaveLength(refusals.length + 1);
    return { ...shop, sent: shop.server.received.length };
  }

  test('is in doubt, and is parked once the server may have forgotten its key', async () => {
    const { server, tab, elapse, sent } = await leaveInDoubt();
    await elapse(RETENTION);

    expect(await tab.evaluate(() => flush())).toMatchObject({ reason: 'expired', outcome: 'unknown' });
    expect(server.saw(sent)).toBe('');
    expect(server.applied).toHaveLength(1);
  });

  test('is delivered by a replay before then', async () => {
    const { server, tab, elapse, sent } = await leaveInDoubt();
    await elapse(RETENTION / 2);

    expect(await tab.evaluate(() => flush())).toBeUndefined();
    expect(server.saw(sent)).toBe('POST a');
    expect(server.applied).toHaveLength(1);
  });
});

describe.each([403, 400, 422])('when the hidden copy gets a %i for its one-use token', (status) => {
  test('paying again under the intent sends the same key, also after a reload', async () => {
    const { server, tab } = await openShop();
    server.play(lost(), reply(status));
    expect(await tab.evaluate(() => buy())).toMatchObject({ status, attempts: 1 });
    expect(await tab.evaluate(() => shop.intents.list())).toEqual([]);
    await tab.reload();
    const again = await tab.evaluate(() =>
      summarize(api.request('POST', 'orders', { baseUrl: '/v1', json: 1, intent: 'order' })),
    );

    expect(again).toMatchObject({ status: 201, replayed: true });
    expect(server.saw()).toBe('POST a, POST a, POST a');
    expect(server.applied).toHaveLength(1);
  });

  test('retrying the parked entry sends the same key', async () => {
    const { server, tab, queue } = await openShop();
    server.play(lost(), reply(status));
    expect(await queue()).toMatchObject({ reason: 'rejected', attempts: 1 });

    expect(await tab.evaluate(() => outbox.retry('order').then(flush))).toBeUndefined();
    expect(server.saw()).toBe('POST a, POST a, POST a');
    expect(server.applied).toHaveLength(1);
  });
});

test('a kept key gives way to a different request, and to a replay of its refusal', async () => {
  const { server, tab } = await openShop();
  server.play(declined(422), declined(402), handled);
  await tab.evaluate(() => buy(-1));
  await tab.evaluate(() => buy(1));

  expect(await tab.evaluate(() => buy(1))).toMatchObject({ status: 201, replayed: false });
  expect(server.saw()).toBe('POST a, POST b, POST b, POST c');
  expect(server.applied).toEqual(['1']);
});

describe('with no key, a refusal that the first request explains leaves the outcome unknown', () => {
  test.each([
    ['DELETE', 404],
    ['POST', 409],
    ['PUT', 412],
  ])('a %s whose copy gets %i', async (method, status) => {
    const { server, tab } = await openShop();
    server.play(lost(), reply(status));
    const error = await tab.evaluate(
      (method) => summarize(shop.request(method, 'orders', { idempotency: false })),
      method,
    );

    expect(error).toMatchObject({ status, attempts: 1, outcome: 'unknown' });
    expect(server.saw()).toBe(`${method}, ${method}`);
    expect(server.applied).toHaveLength(1);
  });

  test.each([
    ['DELETE', 404],
    ['PUT', 409],
    ['PUT', 412],
  ])('a queued %s whose copy gets %i', async (method, status) => {
    const { server, queue } = await openShop({ keysInBody: true });
    server.play(lost(), reply(status));

    expect(await queue(method)).toMatchObject({ reason: 'rejected', outcome: 'unknown', attempts: 1 });
    expect(server.saw()).toBe(`${method}, ${method}`);
    expect(server.applied).toHaveLength(1);
  });
});

describe('a read with a CSRF header', () => {
  async function readThrough(status, { away }) {
    const seen = [];
    const listener = ({ method, url, headers }, response) => {
      seen.push(`${method} ${url} ${headers['x-csrf-token']}`);
      const cors = { 'access-control-allow-origin': '*', 'access-control-allow-headers': '*, authorization' };
      if (url === '/v1/old') response.writeHead(status, { location: `${away ? other.url : ''}/new` }).end();
      else response.writeHead(200, cors).end('{"moved":true}');
    };
    const other = await serve(listener);
    const stage = await setStage({ listener });
    const tab = await stage.openTab();
    const ending = await tab.evaluate(() =>
      summarize(
        api.request('GET', 'old', { baseUrl: '/v1', retry: false, headers: { 'x-csrf-token': 't' } }),
      ),
    );
    return { ending, origin: stage.origin, followed: seen.filter((request) => request.includes('/new')) };
  }

  test.each([307, 301, 308])("follows a %i on the page's origin", async (status) => {
    const { ending, origin, followed } = await readThrough(status, { away: false });
    expect(ending).toMatchObject({ data: { moved: true }, url: `${origin}/new` });
    expect(followed).toEqual(['GET /new t']);
  });

  test('sends nothing to another origin, even one that would take it', async () => {
    const { ending, followed } = await readThrough(307, { away: true });
    expect(ending).toMatchObject({ outcome: 'not-applied' });
    expect(followed).toEqual([]);
  });
});
