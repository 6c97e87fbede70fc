import type { ServerResponse } from 'node:http';
import fc from 'fast-check';
import { type EventsOptions, events } from 'surefetch/streams';
import { expect, test } from 'vitest';
import { answer, play } from '../../http/transports/servers.js';
import { serve } from '../../support/socket-server.js';
import { broken, connect, drain, sendAndCut } from './support.js';

// Events are written as `id:data`. A bare word has no id, and `id:` is an id with no data.

const SSE = { 'content-type': 'text/event-stream' };
const WRITE = { method: 'POST', idempotency: true };

function textOf(words: string[]): string {
  const blockOf = (word: string) =>
    word.replace(
      /^(?:(\w+):)?(\w*)$/,
      (_, id, data) => `${id ? `id: ${id}\n` : ''}${data && `data: ${data}\n`}\n`,
    );
  return words.map(blockOf).join('');
}

const dataOf = (word: string) => word.replace(/^\w+:/, '');

/** Each connection but the last drops after its events. */
async function read(connections: string, options?: EventsOptions) {
  const texts = connections.split(' | ').map((words) => textOf(words.split(' ')));
  const steps = texts.map((text, index) => (index < texts.length - 1 ? broken : answer)(200, SSE, text));
  const { url, seen } = await play(...steps);
  const { items, error } = await drain(events(connect(url), 'a', options));
  return {
    got: items.map(({ data }) => data).join(' '),
    error,
    lastId: seen.at(-1)?.headers['last-event-id'],
  };
}

test.each([
  ['0:hello 1:a 2:b | 0:hello 1:c 2:d 3:e', 'hello a b c d e'],
  ['0:hello 1:a 2:b | 0:hello 3:c', 'hello a b c'],
  ['0:hello 1:a 2:b | 0:welcome 1:a 2:b 3:c', 'hello a b welcome c'],
  ['1:a 2:b | 2:b 3:c', 'a b c'],
  ['1:a 2:b | 1:a', 'a b'],
  ['1:tick | 2:tick', 'tick tick'],
  ['1:a changed | changed', 'a changed changed'],
  ['1:a 1:a | 2:b 2:b', 'a a b b'],
])('a read of %s yields %s', async (connections, got) => {
  expect(await read(connections)).toMatchObject({ got, error: undefined });
});

test('a read yields an event whose name alone is new', async () => {
  const { url } = await play(
    broken(200, SSE, textOf(['1:a'])),
    answer(200, SSE, `event: undo\n${textOf(['1:a'])}`),
  );
  expect((await drain(events(connect(url), 'a'))).items.map(({ event }) => event)).toEqual([
    'message',
    'undo',
  ]);
});

test.each([
  ['start 1:a 2:b | start 1:a 2:b 3:c', 'start a b c'],
  ['1:a 2:b | 1:a | 1:a 2:b 3:c', 'a b c'],
  ['m:a m:b | m:a m:b m:c', 'a b c'],
  ['1:a 2:b | 3:c end', 'a b c end'],
  ['start 1:a | end', 'start a end'],
  ['1:a b c | b c d', 'a b c d'],
  ['1:a ping | 2:b', 'a ping b'],
  ['0: a 1: b 2: | 0: a 1: b 2: c', 'a b c'],
  ['a 1: b | 1: b c', 'a b c'],
])('a write that gets %s yields %s', async (connections, got) => {
  expect(await read(connections, WRITE)).toMatchObject({ got, error: undefined });
});

test.each([
  ['0:The 1:answer 2:is | 0:The 1:answer 2:was 3:no', 'The answer is'],
  ['0:The 1:answer 2:is | 0:An 1:answer 2:is 3:no', 'The answer is'],
  ['0:The 1:answer 2:is | 0:The 1:reply 2:is 3:no', 'The answer is'],
  ['0:The 1:answer 2:is | 0:The 1:answer', 'The answer is'],
  ['0:The 1:answer | 0:The 5:answer 6:no', 'The answer'],
  ['0:The 1:answer 2:is | 0:The 1:reply | 3:no', 'The answer is'],
  ['0:The 1:answer 2:is | 2:was 3:no', 'The answer is'],
  ['0:The answer is | answer was no', 'The answer is'],
  ['0: The 1: answer 2: | 0: An 1: answer 2: no', 'The answer'],
  ['start 1:The | begin 1:An 2:answer', 'start The begin'],
  ['The 1: | An 1: answer', 'The An'],
])('a write that gets %s fails after %s', async (connections, got) => {
  const error = {
    name: 'DecodeError',
    outcome: 'applied',
    message: expect.stringContaining('a different response'),
  };
  expect(await read(connections, WRITE)).toMatchObject({ got, error });
});

test.each([
  ['read', {}],
  ['write', WRITE],
])('a %s resumes from an id that came with no data', async (_, options) => {
  expect(await read('1:a 900: | 901:b', options)).toEqual({ got: 'a b', lastId: '900' });
});

const many = Array.from({ length: 70_000 }, (_, id) => `${id}:x${id}`).join(' ');

test('a long read still knows its first and its latest events, and forgets those between', async () => {
  const { got } = await read(`${many} | 0:x0 1:x1 9000:x9000 69999:x69999 70000:end`);
  expect(got.slice(got.indexOf('x69999'))).toBe('x69999 x1 end');
});

test('a long write skips all of a replay, and compares all of it', async () => {
  const { got, error } = await read(`${many} | ${many} 70000:end`, WRITE);
  expect([got.split(' ').length, error]).toEqual([70_001, undefined]);
  const changed = await read(`${many} | ${many.replace('x69000', 'other')} 70000:end`, WRITE);
  expect(changed.error).toMatchObject({ name: 'DecodeError' });
});

const BEHAVIOURS = ['resumes', 'replays', 'restarts its ids', 'regenerates'] as const;
type Behaviour = (typeof BEHAVIOURS)[number];

/** A response of some events, of which the first has an id, and what each connection does before it drops. */
const story = fc.record({
  hasIds: fc.array(fc.boolean(), { minLength: 1, maxLength: 8 }).map((rest) => [true, ...rest]),
  connections: fc.array(
    fc.record({
      behaviour: fc.constantFrom(...BEHAVIOURS),
      cutAfter: fc.integer({ min: 1, max: 9 }),
      from: fc.nat(8),
    }),
    { minLength: 1, maxLength: 5 },
  ),
});

/** Plays stories on one server. Each returns what the caller got, and the events that each connection sent. */
async function startStories(options?: EventsOptions) {
  let respond: (response: ServerResponse) => void;
  const api = connect((await serve((_, response) => respond(response))).url, { retry: { limit: 8 } });

  return async (
    hasIds: boolean[],
    connections: { behaviour: Behaviour; cutAfter: number; from: number }[],
  ) => {
    const sent: string[][] = [];
    let words = hasIds.map((hasId, at) => `${hasId ? `${at}:` : ''}w${at}`);
    respond = (response) => {
      const { behaviour = 'resumes', cutAfter = Infinity, from = 0 } = connections[sent.length] ?? {};
      const lastId = response.req.headers['last-event-id'];
      // A server that restarts has only new events. One that regenerates may begin as it did before.
      const kept = { resumes: Infinity, replays: Infinity, 'restarts its ids': 0, regenerates: from }[
        behaviour
      ];
      words = words.map((word, at) => (at < kept ? word : `${word}v${sent.length}`));
      const start =
        behaviour === 'resumes' ? words.findIndex((word) => word.startsWith(`${lastId}:`)) + 1 : 0;
      const carried = words.slice(start, start + cutAfter);
      sent.push(carried);
      response.writeHead(200, SSE);
      if (cutAfter < Infinity) sendAndCut(response, textOf(carried));
      else response.end(textOf(carried));
    };
    const { items, error } = await drain(events(api, 'a', options));
    return { got: items.map(({ data }) => data), error, sent, words };
  };
}

test('a read yields every event but one with an id that was yielded before, whatever the server does', async () => {
  const tell = await startStories();
  const property = fc.asyncProperty(story, async ({ hasIds, connections }) => {
    const { got, error, sent } = await tell(hasIds, connections);
    const expected = sent.flat().filter((word, at, all) => !word.includes(':') || all.indexOf(word) === at);
    expect({ got, error }).toEqual({ got: expected.map(dataOf) });
  });
  await fc.assert(property, { seed: 22, numRuns: 100 });
}, 60_000);

test('a write yields one whole response or an error, whatever the server does', async () => {
  const tell = await startStories(WRITE);
  const property = fc.asyncProperty(story, async ({ hasIds, connections }) => {
    const { got, error, sent, words } = await tell(hasIds, connections);
    const isFaithful = connections
      .slice(1)
      .every(({ behaviour }) => behaviour === 'resumes' || behaviour === 'replays');
    // A new response cannot be known for one if it is truncated before the first event in which it differs.
    const isHidden = connections.some(
      ({ behaviour }, at) =>
        behaviour === 'regenerates' && !sent[at]?.some((word) => word.endsWith(`v${at}`)),
    );
    if (isFaithful) expect(error).toBeUndefined();
    if (error) expect(error).toMatchObject({ name: 'DecodeError', outcome: 'applied' });
    else if (isFaithful || !isHidden) expect(got).toEqual(words.map(dataOf));
  });
  await fc.assert(property, { seed: 22, numRuns: 100 });
}, 60_000);

test('a rejection of no stated length, in place of events, is not applied', async () => {
  const { url } = await play(answer(200, { 'content-type': 'application/json' }, '{"ok":false}'));
  const { error } = await drain(events(connect(url), 'a', { method: 'POST', isRefusal: ({ ok }) => !ok }));
  expect(error).toMatchObject({ name: 'ProblemError', outcome: 'not-applied' });
});
