import { getEventListeners } from 'node:events';
import { IntentError, memoryStore } from 'surefetch';
import { sqliteStore } from 'surefetch/sqlite';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { reply, useMockApi } from '../../support/mock-api.js';
import {
  connect,
  created,
  createLatch,
  held,
  intercept,
  keysOf,
  openSqlite,
  PAY,
  replayed,
  STORAGES,
} from '../keys/fixtures.js';

const { answer } = useMockApi();

const cause = new Error('The disk is full.');
const fail = () => Promise.reject(cause);
const hang = () => new Promise(() => {});

/** A store in which these operations never work. */
function broken(operations: object) {
  const store = memoryStore();
  return { ...store, intents: { ...store.intents, ...operations } };
}

describe('nothing is sent', () => {
  test.each([
    ['cannot be read', { get: fail }, 'unknown'],
    ['cannot be written', { swap: fail }, 'not-applied'],
  ])('if the store %s', async (_, operations, outcome) => {
    const seen = answer(created);
    const error = await failureOf(connect({ store: broken(operations) }).post('payments', PAY));
    expect(error).toBeInstanceOf(IntentError);
    expect(error).toMatchObject({ reason: 'store', outcome, attempts: 0, cause });
    expect(error.message).toContain('the store failed: The disk is full. The write');
    expect(seen).toEqual([]);
  });

  test.each([['a string'], [undefined], [new AggregateError([cause])]])(
    'if it fails with %s, which has no message',
    async (thrown) => {
      const store = broken({ get: () => Promise.reject(thrown) });
      const error = await failureOf(connect({ store }).post('payments', PAY));
      expect(error.message).toContain('the store failed: see the cause.');
      expect(error.cause).toBe(thrown);
    },
  );

  test.each(['get', 'swap'])('if its %s hangs, and the deadline ends the call and the next', async (name) => {
    const seen = answer(created);
    const api = connect({ store: broken({ [name]: hang }), deadline: 20 });
    for (const error of await Promise.all([1, 2].map(() => failureOf(api.post('payments', PAY))))) {
      expect(error).toMatchObject({ name: 'TimeoutError', attempts: 0 });
    }
    expect(seen).toEqual([]);
  });

  test('if the SQLite database is read-only, even for an intent that it holds', async () => {
    const seen = answer(created);
    const db = openSqlite(':memory:');
    const api = connect({ store: sqliteStore(db) });
    await api.post('payments', PAY);
    db.exec('PRAGMA query_only = ON');
    expect(await failureOf(api.post('payments', PAY))).toMatchObject({ reason: 'store', outcome: 'applied' });
    const other = await failureOf(api.post('payments', { ...PAY, intent: 'other' }));
    expect(other).toMatchObject({ reason: 'store', outcome: 'not-applied' });
    expect(seen).toHaveLength(1);
  });
});

describe.each(STORAGES)('in %s', (_, storage) => {
  /** A client with trouble at one step, and one with none on the same storage. */
  function clients(step, around) {
    const open = storage();
    return {
      troubled: connect({ store: intercept(open(), step, around) }),
      sound: connect({ store: open() }),
    };
  }

  /** Aborts a payment while the store is stuck at one step, and gives the way to unstick it. */
  async function abortAt(step) {
    const latch = createLatch();
    const controller = new AbortController();
    const { troubled, sound } = clients(step, (run) => latch.pass().then(run));
    const paying = troubled.post('payments', { ...PAY, signal: controller.signal });
    await latch.reached;
    controller.abort();
    const [ended] = await Promise.allSettled([paying]);
    expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
    return { ended, unstick: latch.open, troubled, sound };
  }

  test('a write to the store whose acknowledgement is lost sends nothing, and its key serves the next call', async () => {
    const seen = answer(created);
    const { troubled, sound } = clients('claim', (run) => run().then(fail));
    expect(await failureOf(troubled.post('payments', PAY))).toMatchObject({ reason: 'store', attempts: 0 });
    const { key } = await sound.intents.get('pay');
    await sound.post('payments', PAY);
    expect(keysOf(seen)).toEqual([`"${key}"`]);
  });

  describe.each(['look again', 'settle'])('trouble at "%s"', (step) => {
    test('does not turn a success into a failure, and the next call replays', async () => {
      const seen = answer(created, replayed);
      const { troubled, sound } = clients(step, fail);
      expect(await troubled.post('payments', PAY)).toEqual({ id: 1 });
      expect((await sound.intents.get('pay')).state).toBe('pending');
      await sound.post('payments', PAY);
      expect(keysOf(seen)).toEqual(Array(2).fill(keysOf(seen)[0]));
    });

    test("does not hide the server's refusal, and leaves the intent in doubt", async () => {
      answer(reply(422));
      const { troubled, sound } = clients(step, fail);
      expect(await failureOf(troubled.post('payments', PAY))).toMatchObject({
        status: 422,
        outcome: 'unknown',
      });
      expect((await sound.intents.get('pay')).state).toBe('pending');
    });

    test('with an abort still gives the data, and the intent is done once the store wakes', async () => {
      answer(created);
      const { ended, unstick, sound } = await abortAt(step);
      expect(ended).toEqual({ status: 'fulfilled', value: { id: 1 } });
      unstick();
      await expect.poll(async () => (await sound.intents.get('pay')).state, { interval: 1 }).toBe('done');
    });
  });

  test.each(['look', 'claim'])('an abort while "%s" hangs sends nothing, then or later', async (step) => {
    const seen = answer(created);
    const { ended, unstick, troubled } = await abortAt(step);
    expect(ended.reason).toMatchObject({ name: 'AbortError', outcome: 'unknown', attempts: 0 });
    unstick();
    await troubled.get('unrelated');
    expect([seen.map(({ method }) => method), await troubled.intents.list()]).toEqual([['GET'], []]);
  });

  test.each(['before the call', 'look', 'claim', 'auth', 'onAttempt'])(
    'an abort before the send (%s) is not-applied, and leaves no intent',
    async (step) => {
      const seen = answer(created);
      const controller = new AbortController();
      const abort = () => controller.abort();
      const { troubled, sound } = clients(step, (run) => run().finally(abort));
      if (step === 'before the call') abort();
      const hook = step === 'auth' || step === 'onAttempt' ? { [step]: abort } : {};
      const error = await failureOf(
        troubled.post('payments', { ...PAY, ...hook, signal: controller.signal }),
      );
      expect(error).toMatchObject({ name: 'AbortError', outcome: 'not-applied' });
      expect([seen, await sound.intents.list()]).toEqual([[], []]);
    },
  );

  test('an abort in flight leaves the intent pending', async () => {
    const slow = held(created);
    answer(slow.reply);
    const api = connect({ store: storage()() });
    const controller = new AbortController();
    const paying = failureOf(api.post('payments', { ...PAY, signal: controller.signal }));
    await slow.reached;
    controller.abort();
    const { outcome, idempotencyKey } = await paying;
    slow.open();
    expect([outcome, await api.intents.list()]).toMatchObject([
      'unknown',
      [{ key: idempotencyKey, state: 'pending' }],
    ]);
  });

  test.each([
    [429, 'not-applied', []],
    [503, 'unknown', [{ state: 'pending' }]],
  ])('an abort in the wait after a %i is %s', async (status, outcome, left) => {
    answer(reply(status));
    const controller = new AbortController();
    const api = connect({ store: storage()(), signal: controller.signal, onRetry: () => controller.abort() });
    expect(await failureOf(api.post('payments', PAY))).toMatchObject({ name: 'AbortError', outcome });
    expect(await api.intents.list()).toMatchObject(left);
  });
});
