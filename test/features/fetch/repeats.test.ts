import { setTimeout } from 'node:timers/promises';
import { createClient, memoryStore, RequestError } from 'surefetch';
import { outcomeOf, toFetch } from 'surefetch/fetch';
import { expect, onTestFinished, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { serve } from '../../support/socket-server.js';
import { type Fault, startLedger } from './ledger.js';

const ORDER = { method: 'POST', body: 'secret order' };
const keyed = (key: string) => ({ ...ORDER, headers: { 'Idempotency-Key': key } });

/** `send` reads the whole response, and gives its status, or the outcome of a rejection. */
async function setUp(faults: Fault[], clientOptions = {}, options?) {
  const ledger = await startLedger({ faults, honoursKeys: true });
  const fetch = toFetch(createClient({ retry: false, ...clientOptions }), options);
  const send = (init: object = ORDER, path = '/orders') =>
    fetch(ledger.url + path, init)
      .then((response) => response.text().then(() => response.status))
      .catch(outcomeOf);
  return { ...ledger, fetch, send };
}

test.for([
  ['lose-request', 'unknown'],
  ['lose-response', 'unknown'],
  ['502', 'unknown'],
  ['break-body', 'applied'],
] as const)("after '%s', an identical write is rejected unsent, as '%s'", async ([fault, outcome]) => {
  const onSettled = vi.fn();
  const { url, fetch, send, received } = await setUp([fault], { onSettled });
  await send();
  const [first, second] = [
    await failureOf(fetch(`${url}/orders`, ORDER)),
    await failureOf(fetch(`${url}/orders`, ORDER)),
  ];

  expect(first).toBeInstanceOf(TypeError);
  expect(first.cause).toBeInstanceOf(RequestError);
  expect(first.cause).toMatchObject({ outcome, attempts: 0, message: expect.stringContaining('identical') });
  expect([first.cause.body, first.cause.cause]).toEqual([undefined, undefined]);
  expect(second.cause).not.toBe(first.cause);
  expect(onSettled.mock.lastCall[0].error).toBe(second.cause);
  expect(received).toHaveLength(1);
});

test('the write is remembered for ten minutes from its failure, and no longer', async () => {
  const { send } = await setUp(['502']);
  await send();
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now');
  onTestFinished(() => clock.mockRestore());

  clock.mockImplementation(() => now() + 590_000);
  expect(await send()).toBe('unknown');
  clock.mockImplementation(() => now() + 600_001);
  expect(await send()).toBe(201);
});

test('a write with another scope, method, URL or body is sent', async () => {
  const { send } = await setUp(['502'], {}, ({ headers }) => ({ scope: headers.get('account') ?? 'ann' }));
  await send();

  expect(await send({ ...ORDER, headers: { account: 'bob' } })).toBe(201);
  expect(await send({ ...ORDER, method: 'PATCH' })).toBe(201);
  expect(await send(ORDER, '/orders?copy=1')).toBe(201);
  expect(await send({ ...ORDER, body: 'other order' })).toBe(201);
  expect(await send({ ...ORDER, headers: { 'x-retry-count': '1' } }, '/orders#again')).toBe('unknown');
  expect(await send({ ...ORDER, body: new Blob([ORDER.body]) })).toBe('unknown');
});

test.for([
  ['a success', [], {}],
  ['a rejection', ['422'], {}],
  ['a safe POST in doubt', ['502'], { safe: true }],
] as const)('after %s, an identical request is sent', async ([, faults, options]) => {
  const { send } = await setUp([...faults], {}, options);
  await send();
  expect(await send()).toBe(201);
});

test.for(['PUT', 'DELETE'])('a %s in doubt is sent again, unless reconcile covers it', async (method) => {
  const plain = await setUp(['502']);
  const covered = await setUp(
    ['502'],
    { deadline: 1000 },
    { reconcile: { check: () => ({ outcome: 'unknown' }) } },
  );
  for (const { send } of [plain, covered]) await send({ ...ORDER, method });

  expect(await plain.send({ ...ORDER, method })).toBe(201);
  expect(await covered.send({ ...ORDER, method })).toBe('unknown');
});

test.for(['PUT', 'DELETE'])(
  "a repeated %s that is rejected stays 'unknown', until one succeeds",
  async (method) => {
    const { url, fetch } = await setUp(['502', '422', undefined, '422']);
    const send = () => fetch(url, { method }).then(outcomeOf);
    expect([await send(), await send(), await send(), await send()]).toEqual([
      'unknown',
      'unknown',
      undefined,
      'not-applied',
    ]);
  },
);

test('a write that a plugin fails after its success is remembered', async () => {
  const call = (_, next) => next().then(() => Promise.reject(new Error('Audit failed')));
  const { send, received } = await setUp([], { plugins: [{ call }] });
  expect([await send(), await send()]).toEqual(['applied', 'applied']);
  expect(received).toHaveLength(1);
});

test('a body that is cancelled, or aborted unread, is no failure', async () => {
  const { url, fetch, send } = await setUp(['stall-body', 'stall-body']);
  await (await fetch(`${url}/orders`, ORDER)).body.cancel();
  const controller = new AbortController();
  await fetch(`${url}/orders`, { ...ORDER, signal: controller.signal });
  controller.abort();
  expect(await send()).toBe(201);
});

test("the client's own new key does not make a repeat safe", async () => {
  const { send, applied } = await setUp(['lose-response'], { idempotency: true });
  expect([await send(), await send()]).toEqual(['unknown', 'unknown']);
  expect(applied).toHaveLength(1);
});

test('only the same key is sent again, and its success ends the doubt', async () => {
  const { send, applied } = await setUp(['lose-response']);
  await send(keyed('one'));

  expect([await send(keyed('two')), await send()]).toEqual(['unknown', 'unknown']);
  expect([await send(keyed('one')), applied.length]).toEqual([201, 1]);
  expect([await send(keyed('two')), applied.length]).toEqual([201, 2]);
});

test('the same key is not sent again where keys do not count', async () => {
  const { send, received } = await setUp(['lose-response'], { idempotency: false });
  expect([await send(keyed('one')), await send(keyed('one'))]).toEqual(['unknown', 'unknown']);
  expect(received).toHaveLength(1);
});

test("a write stays 'applied' if its repeat with the same key fails", async () => {
  const { send } = await setUp(['break-body', 'lose-request']);
  expect([await send(keyed('one')), await send(keyed('one')), await send()]).toEqual([
    'applied',
    'applied',
    'applied',
  ]);
});

test.for([
  ['lose-response', 'unknown'],
  ['break-body', 'applied'],
] as const)("after '%s', only the same intent is sent again", async ([fault, outcome]) => {
  let intent = 'pay:1';
  const { send, applied } = await setUp([fault], { idempotency: true, store: memoryStore() }, () => ({
    intent,
  }));
  await send();
  intent = 'pay:2';
  expect(await send()).toBe(outcome);
  intent = 'pay:1';
  expect([await send(), applied.length]).toEqual([201, 1]);
});

test.for([
  ['FormData', (url, init) => [url, init]],
  ['a Request', (url, init) => [new Request(url, init)]],
] as const)(
  'a form given as %s is identical whatever its boundary, unless its file differs',
  async ([, argumentsOf]) => {
    const { url, fetch } = await setUp(['502']);
    function upload(byte: number) {
      const form = new FormData();
      form.set('file', new Blob([new Uint8Array([byte])]));
      return fetch(...argumentsOf(url, { method: 'POST', body: form })).then(
        ({ status }) => status,
        outcomeOf,
      );
    }
    expect([await upload(0xfe), await upload(0xfe), await upload(0xff)]).toEqual([502, 'unknown', 201]);
  },
);

test('a stream body cannot be compared, so it is never held back', async () => {
  const { send } = await setUp(['502']);
  const streamed = () => ({ method: 'POST', body: new Blob(['a']).stream(), duplex: 'half' });
  expect([await send(streamed()), await send(streamed())]).toEqual([502, 201]);
});

test.for([303, 302, 307])(
  "a write that gets a %i under redirect: 'error' is not sent again",
  async (status) => {
    let writes = 0;
    const { url } = await serve((_, response) => {
      writes++;
      response.writeHead(status, { location: '/orders/1' }).end();
    });
    const fetch = toFetch(createClient());
    const send = () => failureOf(fetch(url, { ...ORDER, redirect: 'error' }));

    for (const error of [await send(), await send()]) {
      expect([error.name, error.cause.outcome]).toEqual(['TypeError', 'unknown']);
    }
    expect(writes).toBe(1);
  },
);

test.for([{ id: 1 }, undefined])(
  'a write whose stream a plugin replaces with %o fails as applied, and is not sent again',
  async (data) => {
    const plugins = [{ call: async (_, next) => ({ ...(await next()), data }) }];
    const { send, received } = await setUp([], { plugins });
    expect([await send(), await send(), received.length]).toEqual(['applied', 'applied', 1]);
  },
);

test('a plugin may replace the stream with another', async () => {
  const plugins = [{ call: async (_, next) => ({ ...(await next()), data: new Blob(['new']).stream() }) }];
  const { url, fetch } = await setUp([], { plugins });
  expect(await (await fetch(url, ORDER)).text()).toBe('new');
});

test('a repeat waits while the file of an aborted write is still being read for its digest', async () => {
  const { send, received } = await setUp(['stall']);
  const slowFile = new Blob([ORDER.body]);
  const controller = new AbortController();
  const first = send({ ...ORDER, body: slowFile, signal: controller.signal });
  await vi.waitFor(() => expect(received).toHaveLength(1));

  const repeat = new Promise((resolve) => {
    vi.spyOn(slowFile, 'slice').mockImplementation(() => {
      resolve(send());
      return { arrayBuffer: () => setTimeout(50, Buffer.from(ORDER.body)) } as never;
    });
  });
  controller.abort();
  expect([await first, await repeat, received.length]).toEqual(['unknown', 'unknown', 1]);
});

test("a write whose 303 is returned under redirect: 'manual' is in doubt, and is not sent again", async () => {
  const handler = vi.fn((_, response) => response.writeHead(303, { location: '/orders/1' }).end());
  const { url } = await serve(handler);
  const fetch = toFetch(createClient());
  const response = await fetch(url, { ...ORDER, redirect: 'manual' });

  expect([response.status, outcomeOf(response)]).toEqual([303, 'unknown']);
  expect(outcomeOf(await failureOf(fetch(url, ORDER)))).toBe('unknown');
  expect(handler).toHaveBeenCalledOnce();
});
