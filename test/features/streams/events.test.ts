import { createParser } from 'eventsource-parser';
import fc from 'fast-check';
import { createSchema, createYoga } from 'graphql-yoga';
import { type Client, createClient, memoryStore, ProblemError } from 'surefetch';
import { events, lines } from 'surefetch/streams';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { answer, begin, closed, endless, play, reset, until } from '../../http/transports/servers.js';
import { serve } from '../../support/socket-server.js';
import { broken, CLIENTS, connect, drain, sendAndCut } from './support.js';

const SSE = { 'content-type': 'text/event-stream' };
const whole = (text: string, headers = {}) => answer(200, { ...SSE, ...headers }, text);
const cutAfter = (text: string) => broken(200, SSE, text);
const numbered = (...ids: number[]) => ids.map((id) => `id: ${id}\ndata: ${id}\n\n`).join('');

async function dataOf(...args: Parameters<typeof events>) {
  const { items, error } = await drain(events(...args));
  return { data: items.map(({ data }) => data), error };
}

/** A client whose every response is `text`, in chunks of `size` bytes. */
function chunked(text: string, size: number): Client {
  const bytes = Buffer.from(text);
  const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
    bytes.subarray(at * size, (at + 1) * size),
  );
  const fetch = async () => new Response(ReadableStream.from(chunks), { headers: SSE });
  return createClient({ baseUrl: 'https://api.test', fetch, retry: false });
}

test.each(['\n', '\r\n', '\r'])('reads lines that end in %j, in chunks of any size', async (newline) => {
  const text = '\uFEFFdata: é😀\ndata: b\n\n: ping\n\nevent: done\nid: 7\ndata\n\n: bye\n'.replaceAll(
    '\n',
    newline,
  );
  for (const size of [1, 2, 3, 1000]) {
    expect(await drain(events(chunked(text, size), 'a'))).toEqual({
      items: [
        { event: 'message', data: 'é😀\nb', id: undefined },
        { event: 'done', data: '', id: '7' },
      ],
    });
  }
});

test.each(['da', 'data: b', 'data: b\ndata: c', 'event: b\n', 'id: 2\n'])(
  'throws if the stream ends in %j',
  async (tail) => {
    const { data, error } = await dataOf(chunked(`data: a\n\n${tail}`, 100), 'a');
    expect([data, error.name]).toEqual([['a'], 'NetworkError']);
  },
);

test.each([
  ['one line', `data: ${'x'.repeat(21)}\n\n`],
  ['many lines', `${'data: x\n'.repeat(30)}\n`],
  ['few characters and many bytes', `data: ${'é'.repeat(11)}\n\n`],
  ['no end', `data: ${'x'.repeat(100)}`],
])('rejects an event of %s past maxResponseBytes, and none below it', async (_, long) => {
  const fits = 'x'.repeat(20);
  for (const size of [1, 1000]) {
    const api = chunked(`data: ${fits}\n\ndata: ${fits}\n\n${long}`, size);
    const { data, error } = await dataOf(api, 'a', { maxResponseBytes: 20 });
    expect([data, error.name]).toEqual([[fits, fits], 'DecodeError']);
  }
});

test.each(['\n', '\r\n', '\r'])('yields a last event that ends in one %j', async (newline) => {
  expect(await dataOf(chunked(`data: a\n\ndata: b${newline}`, 1), 'a')).toEqual({ data: ['a', 'b'] });
});

test('reads any text as eventsource-parser does', async () => {
  const line = fc.tuple(
    fc.constantFrom('data', 'data', 'id', 'event', 'retry', '', 'Data', ' data', 'other'),
    fc.constantFrom('', ':', ': ', ':  ', ': x', ':é: 😀', ': 7', ': a\0'),
    fc.constantFrom('\n', '\r\n', '\r', '\n\n', '\r\n\r\n'),
  );
  const property = fc.asyncProperty(fc.array(line), fc.integer({ min: 1, max: 20 }), async (lines, size) => {
    const text = `${lines.flat().join('')}\n\n`;
    const items: object[] = [];
    createParser({ onEvent: ({ event = 'message', data, id }) => items.push({ event, data, id }) }).feed(
      text,
    );
    expect(await drain(events(chunked(text, size), 'a'))).toEqual({ items });
  });
  await fc.assert(property, { seed: 22, numRuns: 300 });
});

test.each([
  ['events', 'lines of data', 'data:\n'],
  ['events', 'lines of data between comments', `data: some twenty characters\n:${'x'.repeat(9000)}\n`],
  ['events', 'a line', '€'],
  ['lines', 'a line', '€'],
] as const)('%s rejects %s with no end at 16 MiB, far below the limit for a body', async (read, _, text) => {
  const chunk = Buffer.from(text.repeat(Math.ceil(2 ** 16 / text.length)));
  const { url } = await play(endless(200, SSE, chunk));
  const { error } = await drain({ events, lines }[read](connect(url), 'a'));
  expect(error).toMatchObject({ name: 'DecodeError', message: expect.stringContaining('16777216 bytes') });
});

test("the call's own maxResponseBytes allows a longer event", async () => {
  const size = 17 * 2 ** 20;
  const api = chunked(`data: ${'x'.repeat(size)}\n\n`, 2 ** 20);
  expect((await dataOf(api, 'a', { maxResponseBytes: size })).data[0]?.length).toBe(size);
});

describe.each(CLIENTS)('on $name', ({ connect }) => {
  test("loses and repeats no event of a write's response, wherever the connection drops", async () => {
    const blocks = [
      'id: 1\ndata: a\n\n',
      'data: no id\n\n',
      'id: é\r\ndata: b\r\ndata: 😀\r\n\r\n',
      'data: c\n\n',
      'data: c\n\n',
      'data: d\nid: 3\n\n',
    ];
    const bytes = Buffer.from(blocks.join(''));
    let cutAt = 0;
    const { url } = await serve((request, response) => {
      const lastId = request.headers['last-event-id'] as string | undefined;
      response.writeHead(200, SSE);
      if (!lastId) return sendAndCut(response, bytes.subarray(0, cutAt));
      const last = blocks.findIndex((block) => block.includes(`id: ${Buffer.from(lastId, 'latin1')}`));
      response.end(blocks.slice(last + 1).join(''));
    });
    for (; cutAt <= bytes.length; cutAt++) {
      const { data, error } = await dataOf(connect(url), 'a', { method: 'POST', idempotency: true });
      // Before the first id there is nowhere to resume from.
      const expected =
        cutAt < blocks[0].length ? [[], 'NetworkError'] : [['a', 'no id', 'b\n😀', 'c', 'c', 'd'], undefined];
      expect([data, error?.name], `cut at ${cutAt}`).toEqual(expected);
    }
  });

  test('never resends a POST without a key, and says that it was applied', async () => {
    const { url, seen } = await play(cutAfter(numbered(1)));
    const { data, error } = await dataOf(connect(url), 'chat', { method: 'POST', json: { stream: true } });
    expect(data).toEqual(['1']);
    expect(error).toMatchObject({ name: 'NetworkError', outcome: 'applied' });
    expect(error.message).toContain('The write was applied.');
    expect(seen).toMatchObject([{ body: '{"stream":true}', headers: { accept: 'text/event-stream' } }]);
  });

  test('closes the connection on break', async () => {
    const { url, seen } = await play(begin(200, SSE, numbered(1, 2)));
    for await (const _ of events(connect(url), 'a')) break;
    await closed(seen);
  });

  test("reads graphql-yoga's subscriptions", async () => {
    async function* subscribe(_: unknown, { from }: { from: number }) {
      for (let countdown = from; countdown > 0; countdown--) yield { countdown };
    }
    const schema = createSchema({
      typeDefs: 'type Query { ok: Boolean } type Subscription { countdown(from: Int!): Int! }',
      resolvers: { Subscription: { countdown: { subscribe } } },
    });
    const { url } = await serve(createYoga({ schema, logging: false }));
    const json = { query: 'subscription { countdown(from: 2) }' };
    const { items, error } = await drain(events(connect(url), 'graphql', { method: 'POST', json }));
    expect(error).toBeUndefined();
    expect(items.map(({ event, data }) => [event, data])).toEqual([
      ['next', '{"data":{"countdown":2}}'],
      ['next', '{"data":{"countdown":1}}'],
      ['complete', ''],
    ]);
  });
});

describe('a write that reconnects', () => {
  const options = { method: 'POST', idempotency: true };

  test.each([
    ['a new key', {}],
    ["the caller's key", { idempotencyKey: 'k' }],
    ['a key in its headers', { headers: { 'Idempotency-Key': 'k' } }],
    ['a key in its body', { idempotency: { field: 'key' } }],
    ['an intent', { intent: 'chat', store: memoryStore(), scope: 'ann' }],
  ])('under %s sends the same request, whatever the caller has changed since', async (_, keyed) => {
    const { url, seen } = await play(cutAfter(numbered(1)), whole(numbered(2)));
    const json = { messages: ['hello'] };
    for await (const { data } of events(connect(url), 'chat', { ...options, json, ...keyed }))
      json.messages.push(data);
    expect(json.messages).toEqual(['hello', '1', '2']);
    expect(seen[1].body).toBe(seen[0].body);
    expect(seen[1].headers).toEqual({ ...seen[0].headers, 'last-event-id': '1' });
  });

  test('sends the same form and query', async () => {
    const { url, seen } = await play(cutAfter(numbered(1)), whole(numbered(2)));
    const fields = { filter: { tag: 'a' } };
    for await (const { data } of events(connect(url), 'chat', { ...options, form: fields, query: fields }))
      fields.filter.tag = data;
    const sent = { url: '/chat?filter%5Btag%5D=a', body: 'filter%5Btag%5D=a' };
    expect(seen).toMatchObject([sent, sent]);
  });

  test('sends the same FormData, as a call of its own', async () => {
    const { url, seen } = await play(cutAfter(numbered(1)), whole(numbered(2)));
    const body = new FormData();
    body.set('prompt', 'hello');
    const ids = new Set();
    const api = connect(url, { onSettled: ({ id }) => ids.add(id) });
    for await (const { data } of events(api, 'chat', { ...options, body })) body.set('prompt', data);
    expect([seen[1].body, ids.size]).toEqual([seen[0].body, 2]);
  });

  test('is not sent once the server may have forgotten its key', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const { url, seen } = await play(cutAfter(numbered(1)));
    const stream = events(connect(url), 'chat', options);
    await stream.next();
    vi.setSystemTime(Date.now() + 30 * 60_000);
    expect((await drain(stream)).error).toMatchObject({ name: 'NetworkError', outcome: 'applied' });
    expect(seen).toHaveLength(1);
  });

  test.each(['POST', 'PUT'])('and is rejected still says that the %s was applied', async (method) => {
    const { url } = await play(cutAfter(numbered(1)), answer(403));
    const { error } = await dataOf(connect(url), 'chat', { ...options, method });
    expect(error).toBeInstanceOf(ProblemError);
    expect(error).toMatchObject({ status: 403, outcome: 'applied', attempts: 2 });
  });

  test('skips what a replay repeats', async () => {
    const start = `data: hello\n\n${numbered(1)}`;
    const { url } = await play(
      cutAfter(start),
      whole(start + numbered(2), { 'idempotent-replayed': 'true' }),
    );
    expect(await dataOf(connect(url), 'chat', options)).toEqual({ data: ['hello', '1', '2'] });
  });
});

test.each([
  ['a stall', [begin(200, SSE, numbered(1)), whole(numbered(2))], ['1', '2']],
  ['failed reconnections', [cutAfter(numbered(1)), reset, answer(503), whole(numbered(2))], ['1', '2']],
  [
    'more breaks than retry.limit',
    [...[1, 2, 3, 4, 5].map((id) => cutAfter(numbered(id))), answer(204)],
    [...'12345'],
  ],
  ['a server that ignores Last-Event-ID', [cutAfter(numbered(1, 2)), whole(numbered(1, 2, 3))], [...'123']],
  [
    'events with no id that are not sent again',
    [cutAfter(`${numbered(1)}data: a\n\n`), whole('data: b\n\n')],
    [...'1ab'],
  ],
])('continues through %s', async (_, steps, data) => {
  expect(await dataOf(connect((await play(...steps)).url), 'a', { idleTimeout: 500 })).toEqual({ data });
});

test("gives up after retry.limit reconnections that make no progress, from the caller's own id", async () => {
  const { url, seen } = await play(cutAfter(': ping\n\n'));
  const { error } = await dataOf(connect(url), 'a', {
    headers: { 'Last-Event-ID': '41' },
    retry: { limit: 2 },
  });
  expect(error.name).toBe('NetworkError');
  expect(seen.map(({ headers }) => headers['last-event-id'])).toEqual(['41', '41', '41']);
});

test("waits for as long as the server's retry field says, until an abort", async () => {
  const { url, seen } = await play(cutAfter(`retry: 60000\n${numbered(1)}`));
  const controller = new AbortController();
  const reading = dataOf(connect(url), 'a', { signal: controller.signal });
  await closed(seen);
  await new Promise((resolve) => setTimeout(resolve, 50));
  controller.abort();
  expect((await reading).error.name).toBe('AbortError');
  expect(seen).toHaveLength(1);
});

test('yields nothing after an abort', async () => {
  const controller = new AbortController();
  const stream = events(chunked(numbered(1, 2), 1000), 'a', { signal: controller.signal });
  await stream.next();
  controller.abort();
  expect(await drain(stream)).toMatchObject({ items: [], error: { name: 'AbortError' } });
});

test('return() ends a read that is waiting', async () => {
  const { url, seen } = await play(begin(200, SSE, ': ping\n'));
  const stream = events(connect(url), 'a');
  const pending = stream.next();
  await until(() => seen.length > 0);
  await stream.return?.();
  expect((await pending).done).toBe(true);
  await closed(seen);
});

test.each([
  ['application/json', 'applied'],
  ['text/html', 'unknown'],
])('a POST that gets %s throws, as %s', async (type, outcome) => {
  const { url, seen } = await play(begin(200, { 'content-type': type }));
  const { error } = await dataOf(connect(url), 'chat', { method: 'POST' });
  expect(error).toMatchObject({ name: 'DecodeError', outcome });
  await closed(seen);
});

test.each([
  ['application/json', '{"error":"No such model"}', { error: 'No such model' }],
  ['text/plain', 'Try later', 'Try later'],
])('keeps the body of a 200 with %s, out of logs', async (type, text, body) => {
  const { url } = await play(answer(200, { 'content-type': type }, text));
  const { error } = await dataOf(connect(url), 'a');
  expect([error.name, error.body]).toEqual(['DecodeError', body]);
  expect(`${error.message} ${JSON.stringify(error)}`).not.toMatch(/model|later/);
});

describe('until', () => {
  const until = ({ data }) => data === '2';

  test('yields the last event, and closes the connection', async () => {
    const { url, seen } = await play(begin(200, SSE, numbered(1, 2, 3)));
    expect(await dataOf(connect(url), 'a', { until })).toEqual({ data: ['1', '2'] });
    await closed(seen);
  });

  test.each([
    ['a POST with no key', [whole(numbered(1))], 'POST'],
    ['a stream with no ids', [whole('data: 1\n\n')], 'GET'],
    ['a 204', [whole(numbered(1)), answer(204)], 'GET'],
  ])('throws if %s ends before it', async (_, steps, method) => {
    const { url, seen } = await play(...steps);
    const { data, error } = await dataOf(connect(url), 'a', { until, method });
    expect([data, error.name, seen.length]).toEqual([['1'], 'NetworkError', steps.length]);
    expect(error.message).toContain('before its last event');
  });

  test.each([
    ['after an id', numbered(1), '1'],
    ['as its first', '', undefined],
  ])('drops an unterminated event %s, and forgets its id', async (_, before, lastId) => {
    const { url, seen } = await play(
      whole(`${before}id: 9\ndata: [\n`),
      whole('id: 9\ndata: [\ndata: 2]\n\n'),
    );
    const { data, error } = await dataOf(connect(url), 'a', {
      until: ({ data }) => JSON.parse(data)[0] === 2,
    });
    expect([data, error]).toEqual([[...(lastId ?? ''), '[\n2]'], undefined]);
    expect(seen.map(({ headers }) => headers['last-event-id'])).toEqual([undefined, lastId]);
  });

  test('throws in place of an unterminated event, where it cannot reconnect', async () => {
    const { data, error } = await dataOf(chunked('data: 1\n\ndata: half\n', 9), 'a', { until });
    expect([data, error.name]).toEqual([['1'], 'NetworkError']);
  });

  test('yields an unterminated event that is the last, and is asked about it once', async () => {
    const asked = vi.fn(until);
    expect(await dataOf(chunked('data: 1\n\ndata: 2\n', 9), 'a', { until: asked })).toEqual({
      data: ['1', '2'],
    });
    expect(asked).toHaveBeenCalledTimes(2);
  });

  test('keeps a feed open that is closed and dropped before its first event', async () => {
    const { url, seen } = await play(whole(': ping\n\n'), cutAfter(': ping\n\n'), whole(numbered(1, 2)));
    expect(await dataOf(connect(url), 'a', { until })).toEqual({ data: ['1', '2'] });
    expect(seen.map(({ headers }) => headers['last-event-id'])).toEqual([undefined, undefined, undefined]);
  });

  test('keeps a feed open past retry.limit, and calls onRetry for each reconnection', async () => {
    const { url, seen } = await play(...[1, 2, 3, 4, 5, 6].map((id) => whole(numbered(id))));
    const onRetry = vi.fn();
    const api = connect(url, { retry: { baseDelay: 3 }, onRetry });
    for await (const { data } of events(api, 'a', { until: () => false })) if (data === '6') break;
    expect(seen.map(({ headers }) => headers['last-event-id'])).toEqual([undefined, ...'12345']);
    expect(onRetry.mock.calls.map(([{ attempt, delay, error }]) => [attempt, delay, error.name])).toEqual(
      [1, 2, 3, 4, 5].map((attempt) => [attempt, 3, 'NetworkError']),
    );
  });

  test('fails the stream if it throws', async () => {
    const { error } = await dataOf(chunked('data: {\n\n', 9), 'a', {
      until: ({ data }) => JSON.parse(data).done,
    });
    expect([error.name, error.cause.name]).toEqual(['RequestError', 'SyntaxError']);
  });
});
