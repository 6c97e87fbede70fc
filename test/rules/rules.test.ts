import { afterEach, describe, expect, test, vi } from 'vitest';
import { failureOf } from '../support/failure-of.js';
import { useFakeClock } from '../support/fakes.js';
import { reply } from '../support/mock-api.js';
import type { Round, Rule } from './rule.js';
import { RULES } from './rules.js';
import { createSender, WAYS, type Way } from './senders.js';
import { copied, createServer, late, RETENTION, reset, slow } from './server.js';

useFakeClock();
afterEach(() => void vi.unstubAllGlobals());

const MINUTE = 60_000;

async function playRule(
  way: Way,
  { method = 'POST', options, browser, reconcile, again = [], ...first }: Rule,
) {
  if (browser) vi.stubGlobal('isSecureContext', true);
  const server = createServer();
  const { within, methods, lagMs, check = (found) => found } = reconcile ?? {};
  const { send } = createSender(way, {
    fetch: server.fetch,
    retry: false,
    reconcile: reconcile && { within, methods, check: () => check(server.search(lagMs)) },
    ...options,
  });
  const own = (expected) => (WAYS.some((name) => expected?.[name] !== undefined) ? expected[way] : expected);
  const rounds: Round[] = way === 'call' ? [first] : [first, ...again];

  for (const [index, { laterMs = MINUTE, json = { amount: 1 }, play = [], ...round }] of rounds.entries()) {
    if (laterMs < 0) vi.setSystemTime(Date.now() + laterMs);
    else await vi.advanceTimersByTimeAsync(laterMs);
    const start = server.received.length;
    server.play(...play);
    const { got, kept, error } = await send({ method, json, name: 'order', waits: round.waits });

    expect(
      { saw: server.saw(start), applied: server.applied.length, got, kept },
      `round ${index + 1}`,
    ).toEqual({
      saw: own(round.saw),
      applied: own(round.applied),
      got: own(round.got),
      kept: own(round.kept),
    });
    if (own(round.error)) expect(error).toMatchObject(own(round.error));
  }
}

describe.each(Object.entries(RULES))('%s', (_, rules) => {
  for (const rule of rules) test.each(rule.ways ?? WAYS)(`${rule.rule}: %s`, (way) => playRule(way, rule));
});

describe.each(WAYS)('a write that lands late does not undo the next: %s', (way) => {
  test.each([
    ['PUT', "is held up behind a gateway's 504", late(1500, reply(504))],
    ['PUT', "is still running at a gateway's 504", slow(1500, reply(504))],
    ['PUT', 'is held up behind a reset', late(1500, reset)],
    ['DELETE', "is held up behind a gateway's 502", late(1500, reply(502))],
  ])('a %s that %s', async (method, _, step) => {
    const server = createServer();
    const { send } = createSender(way, { fetch: server.fetch, retry: { baseDelay: 100, maxDelay: 100 } });
    server.play(step);
    const first = await send({ method, json: 1, name: 'first' });
    const second = await send({ method: 'PUT', json: 2, name: 'second' });
    await vi.advanceTimersByTimeAsync(MINUTE);

    expect([first.got, second.got]).toEqual(['success', 'success']);
    expect(server.applied).toEqual(['1', '2']);
  });
});

test('in a browser, an intent that only keeps a key is not listed, and prune deletes it', async () => {
  vi.stubGlobal('isSecureContext', true);
  const server = createServer();
  const { api, send } = createSender('intent', { fetch: server.fetch });
  const write = { method: 'POST', json: {}, name: 'order' };
  server.play(reply(403));
  await send(write);
  expect(await api.intents.list()).toEqual([]);

  await vi.advanceTimersByTimeAsync(MINUTE);
  expect(await api.intents.prune({ olderThan: 2 * MINUTE })).toBe(0);
  expect(await api.intents.prune({ olderThan: MINUTE / 2 })).toBe(1);
  await send(write);
  expect(server.saw()).toBe('POST a, POST b');
});

test('in a browser, a kept key that the server reserved is replaced once it is too old', async () => {
  vi.stubGlobal('isSecureContext', true);
  const server = createServer();
  const idempotency = { reserve: 'ids', retention: RETENTION };
  const { send } = createSender('intent', { fetch: server.fetch, idempotency });
  const issue = (id) => reply(201, undefined, { location: `/v1/orders/${id}` });
  for (const [laterMs, ...steps] of [
    [0, issue(1), reply(403)],
    [MINUTE, reply(403)],
    [RETENTION, issue(2)],
  ]) {
    await vi.advanceTimersByTimeAsync(laterMs);
    server.play(...steps);
    await send({ method: 'POST', json: {}, name: 'order' });
  }

  const paths = server.received.map(({ url }) => url.pathname.replace('/v1/', ''));
  expect(paths).toEqual(['ids', 'orders/1', 'orders/1', 'ids', 'orders/2']);
});

test.each(WAYS)('a clock that is set back between two attempts stops the second: %s', async (way) => {
  const server = createServer();
  const onRetry = () => vi.setSystemTime(Date.now() - RETENTION / 5);
  const { send } = createSender(way, { fetch: server.fetch, onRetry });
  server.play(reset);

  expect(await send({ method: 'POST', json: {}, name: 'order' })).toMatchObject({ got: 'unknown' });
  expect(server.saw()).toBe('POST a');
});

test.each([
  ['DELETE', 404, 'unknown'],
  ['PUT', 412, 'unknown'],
  ['POST', 409, 'not-applied'],
])(
  'Bun sends hidden copies of idempotent methods alone, so a %s that gets %i is %s',
  async (method, status, outcome) => {
    vi.stubGlobal('Bun', {});
    const server = createServer();
    const { api } = createSender('call', { fetch: server.fetch, idempotency: false });
    server.play(...(method === 'POST' ? [] : [copied()]), reply(status));

    expect(await failureOf(api.request(method, 'orders'))).toMatchObject({ status, outcome });
  },
);
