import { memoryStore } from 'surefetch';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { failureOf } from '../../../support/failure-of.js';
import { advance, createGate, outboxOn, settle, useFakeClock, withEntries } from '../setup.js';

useFakeClock();

const never = () => new Promise<never>(() => {});
const status = (code: number) => async () => new Response(null, { status: code });

function setUp(respond, options = {}, client = {}, store = memoryStore()) {
  const fetch = vi.fn(respond);
  return { fetch, ...outboxOn(store, options, { fetch, ...client }) };
}

/** Gives a function that says whether the promise has resolved yet. */
function watch(promise: Promise<unknown>) {
  const resolved = vi.fn();
  void promise.then(resolved);
  return () => resolved.mock.calls.length > 0;
}

test('stop starts no retry, and waits neither for a backoff nor for auth', async () => {
  const auth = ({ url }) => (url.endsWith('stuck') ? never() : 'Bearer a');
  const { outbox, fetch } = setUp(status(503), {}, { auth, retry: { limit: 3, baseDelay: 900 } });
  for (const path of ['failing', 'stuck']) await outbox.add('POST', path);
  outbox.start();
  await settle();
  await outbox.stop();
  expect(await outbox.list()).toMatchObject([
    { outcome: 'unknown', attempts: 1, sending: false },
    { outcome: 'not-applied', attempts: 0, sending: false },
  ]);
  expect([fetch.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0]);
});

test('stop with a signal aborts the attempts in flight when it does, and leaves them in doubt', async () => {
  const { outbox, fetch } = setUp(never);
  await outbox.add('POST', 'payments');
  outbox.start();
  await settle();
  const controller = new AbortController();
  const isStopped = watch(outbox.stop({ signal: controller.signal }));
  await advance(5000);
  expect([isStopped(), fetch.mock.calls[0][0].signal.aborted]).toEqual([false, false]);
  controller.abort();
  await settle();
  expect([isStopped(), fetch.mock.calls[0][0].signal.aborted, vi.getTimerCount()]).toEqual([true, true, 0]);
  expect(await outbox.list()).toMatchObject([{ state: 'pending', outcome: 'unknown', sending: false }]);
});

test('after its signal, stop gives a callback or a store that hangs one second', async () => {
  const gate = createGate();
  const { outbox } = setUp(status(204), { onDelivered: gate.wait });
  await outbox.add('POST', 'payments');
  outbox.start();
  await gate.reached;
  const isStopped = watch(outbox.stop({ signal: AbortSignal.abort() }));
  await advance(1000);
  expect([isStopped(), vi.getTimerCount()]).toEqual([true, 0]);
  gate.open();
});

describe.each([
  ['on Node', () => {}],
  ['with no async context', () => vi.spyOn(process, 'getBuiltinModule').mockReturnValue(undefined)],
])('%s', (_name, arrange) => {
  const cases = ['onDelivered', 'onParked'].flatMap((callback) =>
    ['flush', 'stop'].map((it) => [callback, it]),
  );

  test.each(cases)('%s may await %s, also after another await', async (callback, method) => {
    onTestFinished(() => void vi.restoreAllMocks());
    arrange();
    const finished = vi.fn();
    const options = { concurrency: 1, [callback]: () => settle().then(outbox[method]).then(finished) };
    const { outbox } = setUp(status(callback === 'onParked' ? 400 : 204), options);
    await outbox.add('POST', 'payments');
    const isFlushed = watch(outbox.flush());
    await settle();
    await advance(1000);
    expect([isFlushed(), finished.mock.calls.length]).toEqual([true, 1]);
  });
});

test('what onDelivered adds and flushes goes out with the flush that is running', async () => {
  async function onDelivered({ meta }) {
    vi.setSystemTime(Date.now() + 5);
    if (meta) await outbox.add('POST', 'receipts').then(() => outbox.flush());
  }
  const { outbox } = setUp(status(204), { onDelivered });
  await outbox.add('POST', 'payments', { meta: 'first' });
  expect(await outbox.flush()).toEqual({ delivered: 2, pending: 0, parked: 0 });
});

test('stop from outside waits for a slow onDelivered', async () => {
  const gate = createGate();
  const { outbox } = setUp(status(204), { onDelivered: gate.wait });
  await outbox.add('POST', 'payments');
  outbox.start();
  await gate.reached;
  const isStopped = watch(outbox.stop());
  await advance(10_000);
  expect(isStopped()).toBe(false);
  gate.open();
  await settle();
  expect([isStopped(), await outbox.list()]).toEqual([true, []]);
});

test.each([
  ['list', (outbox) => outbox.list()],
  ['get', (outbox) => outbox.get('a')],
  ['stats', (outbox) => outbox.stats()],
  ['retry', (outbox) => outbox.retry('a')],
  ['discard', (outbox) => outbox.discard('a')],
  ['flush', (outbox) => outbox.flush()],
  ['add', (outbox) => outbox.add('POST', 'payments', { intent: 'pay' })],
])('%s waits for a store no longer than the deadline', async (_name, use) => {
  const hung = (part) => Object.fromEntries(Object.keys(part).map((name) => [name, never]));
  const { intents, entries } = memoryStore();
  const { outbox } = setUp(never, {}, { deadline: 500 }, { intents: hung(intents), entries: hung(entries) });
  const failure = failureOf(use(outbox));
  await advance(500);
  expect(await failure).toMatchObject({ name: 'OutboxError', reason: 'timeout' });
});

test('an add whose outcome is unknown names its id, and adding it again after its delivery keeps its key', async () => {
  const store = memoryStore();
  const add = vi
    .fn(store.entries.add)
    .mockImplementationOnce((...args) => store.entries.add(...args).then(never));
  const { outbox, fetch } = setUp(status(204), {}, { deadline: 500 }, withEntries(store, { add }));
  const failure = failureOf(outbox.add('POST', 'payments', { json: 5 }));
  await advance(500);
  const { id, outcome } = await failure;
  expect([outcome, await outbox.list()]).toMatchObject(['unknown', [{ id }]]);
  await outbox.flush();
  await outbox.add('POST', 'payments', { id, json: 5 });
  await outbox.flush();
  const keys = fetch.mock.calls.map(([request]) => request.headers.get('idempotency-key'));
  expect(keys).toEqual([expect.any(String), keys[0]]);
});
