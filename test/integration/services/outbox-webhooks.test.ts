import { randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { memoryStore, type Store } from 'surefetch';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { createWebhooks } from '../../../docs/examples/recipes/webhooks.js';
import { usePostgres } from '../../stores/postgres-backend.js';
import { HOUR } from '../../stores/samples.js';
import { serve } from '../../support/socket-server.js';

const postgres = usePostgres();
const EVENT = { type: 'invoice.paid', data: { customer: 'Zoë' } };

afterEach(() => void vi.useRealTimers());

async function setUp(store?: Store) {
  const secrets = new Map<string, string>();
  const disabled = [];
  const webhooks = createWebhooks(store ?? (await postgres.backend())(), {
    secretOf: async (id) => secrets.get(id),
    disable: async (id) => void disabled.push(id),
  });
  onTestFinished(() => webhooks.outbox.stop({ signal: AbortSignal.abort() }));
  const rotate = (id: string) => secrets.set(id, `whsec_${randomBytes(24).toString('base64')}`);

  /** A customer's server, which answers with each status in turn, and then with the last. */
  async function customer(id: string, statuses: number[], path = '/hooks') {
    rotate(id);
    const received = [];
    const { url } = await serve(async (request, response) => {
      const event = new Webhook(secrets.get(id)).verify(await text(request), request.headers);
      received.push({ event, id: request.headers['webhook-id'], path: request.url, at: Date.now() });
      const status = statuses[received.length - 1] ?? statuses.at(-1);
      if (status) response.writeHead(status, { 'content-type': 'text/html', location: '/moved' }).end('OK');
    });
    return { id, url: url + path, received };
  }
  return { ...webhooks, disabled, rotate, customer };
}

test.each([200, 201, 202, 204])(
  'a %i is a delivery, signed with the secret of the moment',
  async (status) => {
    const { outbox, send, rotate, customer } = await setUp();
    const acme = await customer('acme', [status]);
    await send(acme, EVENT);
    rotate('acme');
    expect(await outbox.flush()).toEqual({ delivered: 1, pending: 0, parked: 0 });
    expect(acme.received).toMatchObject([{ event: EVENT }]);
  },
);

test.each([
  ['/hooks/?token=a%2Fb&x=1', '/hooks/?token=a%2Fb&x=1'],
  ['/{id}?shape={a}', '/%7Bid%7D?shape=%7Ba%7D'],
  ['', '/'],
])('a customer’s URL that ends in "%s" is called as it stands', async (path, called) => {
  const { outbox, send, customer } = await setUp();
  const acme = await customer('acme', [200], path);
  await send(acme, EVENT);
  await outbox.flush();
  expect(acme.received).toMatchObject([{ path: called }]);
});

test.each([500, 404, 400, 401, 409, 429, 300, 301, 302, 303, 304, 307, 308])(
  'after a %i it goes again later, under the same id',
  async (status) => {
    const { outbox, send, customer } = await setUp();
    const acme = await customer('acme', [status, status, 200]);
    await send(acme, EVENT);
    expect(await outbox.flush()).toEqual({ delivered: 0, pending: 1, parked: 0 });
    for (let turn = 0; turn < 2; turn++) {
      await outbox.scope('acme').resume();
      await outbox.flush();
    }
    expect(await outbox.list()).toEqual([]);
    const [{ id }] = acme.received;
    expect(acme.received).toMatchObject(Array(3).fill({ id, event: EVENT, path: '/hooks' }));
  },
);

test('a customer who hangs holds up no other', async () => {
  const { outbox, send, customer } = await setUp();
  const [hung, healthy] = [await customer('hung', [0]), await customer('healthy', [200])];
  for (let n = 0; n < 20; n++) await send(hung, EVENT);
  outbox.start();
  await vi.waitUntil(() => hung.received.length > 0, { timeout: 10_000 });
  await send(healthy, EVENT);
  await vi.waitUntil(() => healthy.received.length > 0, { timeout: 10_000 });
  expect((await outbox.scope('hung').list()).filter(({ lastError }) => lastError)).toEqual([]);
});

test('a 410 disables the endpoint and ends its retries, and no other’s', async () => {
  const { outbox, send, disabled, customer } = await setUp();
  const [gone, down] = [await customer('gone', [500, 500, 410]), await customer('down', [500])];
  for (const endpoint of [gone, gone, down]) await send(endpoint, EVENT);
  await outbox.flush();
  await send(gone, EVENT);
  await outbox.flush();

  expect(disabled).toEqual(['gone']);
  expect(await outbox.list()).toMatchObject([
    { scope: 'down', state: 'pending' },
    { scope: 'gone', reason: 'rejected' },
  ]);
  expect(gone.received).toHaveLength(3);
});

// On the memory store, since no fake clock reaches into Postgres.
test.each([503, 404, 409])(
  'a customer who answers %i is tried for days, with fresh signatures',
  async (status) => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const { outbox, send, disabled, customer } = await setUp(memoryStore());
    const acme = await customer('acme', [status]);
    await send(acme, EVENT);
    for (let hours = 0; hours < 7 * 24; hours++) {
      await outbox.flush();
      vi.setSystemTime(Date.now() + HOUR);
    }
    expect(acme.received).toHaveLength(20);
    expect(acme.received.at(-1).at - acme.received[0].at).toBeGreaterThan(48 * HOUR);
    expect(await outbox.list()).toMatchObject([{ reason: 'exhausted' }]);
    expect(disabled).toEqual([]);
  },
);
