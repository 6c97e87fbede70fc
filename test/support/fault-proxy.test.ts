import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { FAULTS, startFaultProxy } from './fault-proxy.js';

async function setUp() {
  const received: string[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    received.push(body);
    response.writeHead(201).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy = await startFaultProxy({
    target: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
  });
  onTestFinished(async () => {
    await proxy.close();
    server.close();
  });
  const send = () =>
    fetch(`${proxy.url}/things?a=1`, {
      method: 'POST',
      headers: { 'idempotency-key': '"k"' },
      body: 'hello',
    });
  return { server, proxy, received, send };
}

test('forwards and logs requests over one upstream connection', async () => {
  const { server, proxy, send } = await setUp();
  let connections = 0;
  server.on('connection', () => connections++);

  expect(await (await send()).text()).toBe('hello');
  await send();
  const entry = { method: 'POST', path: '/things?a=1', key: '"k"', status: 201, replayed: false };
  expect(proxy.log).toEqual([entry, entry]);
  expect(connections).toBe(1);
});

test('late-request breaks the connection, and forwards the request afterwards', async () => {
  const { proxy, received, send } = await setUp();
  const { played } = proxy.play('late-request');
  await expect(send()).rejects.toThrow('fetch failed');
  await played;
  expect(received).toEqual(['hello']);
});

test.each([
  ['drop-request', [], undefined],
  ['drop-response', ['hello'], 201],
] as const)('%s breaks the connection', async (fault, bodies, status) => {
  const { proxy, received, send } = await setUp();
  proxy.play(fault);
  await expect(send()).rejects.toThrow('fetch failed');
  expect(received).toEqual(bodies);
  expect(proxy.log).toMatchObject([{ fault, status }]);
});

test('cut-body delivers the status but not the whole body', async () => {
  const { proxy, send } = await setUp();
  proxy.play('cut-body');
  const response = await send();
  expect(response.status).toBe(201);
  await expect(response.text()).rejects.toThrow('terminated');
});

test('429 and 503 are answered without the server', async () => {
  const { proxy, received, send } = await setUp();
  proxy.set({ retryAfter: 7 });
  proxy.play('429', '503');
  const limited = await send();
  expect([limited.status, limited.headers.get('retry-after'), (await send()).status]).toEqual([
    429,
    '7',
    503,
  ]);
  expect(received).toEqual([]);
});

test('stall holds the answer until it is released or the proxy closes', async () => {
  const { proxy, send } = await setUp();
  async function stall() {
    const { played } = proxy.play('stall');
    const response = send();
    expect(await played).toMatchObject([{ fault: 'stall', status: 201 }]);
    return { response };
  }

  const released = await stall();
  proxy.release();
  expect(await (await released.response).text()).toBe('hello');

  const abandoned = await stall();
  await Promise.all([expect(abandoned.response).rejects.toThrow('fetch failed'), proxy.close()]);
});

test('draws the same faults from the same seed', async () => {
  const { proxy, send } = await setUp();
  async function draw(seed: number) {
    proxy.reset();
    proxy.set({ seed, rate: 0.5, faults: ['429', '503'] });
    for (let sent = 0; sent < 30; sent++) await send();
    return proxy.log.map((entry) => entry.fault);
  }

  const first = await draw(7);
  expect(new Set(first)).toEqual(new Set([undefined, '429', '503']));
  expect(await draw(7)).toEqual(first);
  expect(await draw(8)).not.toEqual(first);
});

test('plays scripted faults before random ones, and none on a preflight', async () => {
  const { proxy, send } = await setUp();
  proxy.set({ rate: 1, faults: ['503'] });
  proxy.play('429', 'pass');
  await fetch(proxy.url, { method: 'OPTIONS', headers: { 'access-control-request-method': 'POST' } });
  for (let sent = 0; sent < 3; sent++) await send();
  expect(proxy.log.map((entry) => entry.fault)).toEqual([undefined, '429', undefined, '503']);
});

test('answers 502 while the target is down, and recovers', async () => {
  const { server, send } = await setUp();
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  expect((await send()).status).toBe(502);
  await once(server.listen(port, '127.0.0.1'), 'listening');
  expect((await send()).status).toBe(201);
});

test('refuses a misspelt fault instead of passing the request', async () => {
  const { proxy } = await setUp();
  // @ts-expect-error Not a fault.
  expect(() => proxy.play('drop')).toThrow(JSON.stringify([...FAULTS, 'late-request', '401']));
});

test('lets `pick` choose a fault by what the request holds', async () => {
  const { proxy, received, send } = await setUp();
  proxy.set({ pick: ({ body }, { method }) => (`${method} ${body}` === 'POST hello' ? '503' : undefined) });

  expect((await send()).status).toBe(503);
  expect((await fetch(proxy.url, { method: 'POST', body: 'other' })).status).toBe(201);
  expect([received, proxy.log.map(({ fault }) => fault)]).toEqual([['other'], ['503', undefined]]);
});
