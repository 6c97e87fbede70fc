import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { networkError, reply, useMockApi } from '../../support/mock-api.js';
import {
  connect,
  created,
  createLatch,
  held,
  intercept,
  keysOf,
  PAY,
  PAY_MORE,
  replayed,
  STORAGES,
} from '../keys/fixtures.js';

const { answer } = useMockApi();

describe.each(STORAGES)('a double click, in %s', (_, storage) => {
  test('runs in order with one key, across clients, while other intents go on', async () => {
    const store = storage()();
    const slow = held(created);
    const seen = answer(slow.reply, created);
    const click = (n: number, options = {}) =>
      connect({ store }).post('payments', { ...PAY, headers: { n }, ...options });
    const clicks = [click(1), click(2), click(3)];
    await slow.reached;
    await click(4, { intent: 'other' });
    await click(5, { scope: 'other' });
    slow.open();
    await Promise.all(clicks);
    expect(seen.map(({ headers }) => headers.get('n')).join('')).toBe('14523');
    expect(keysOf(seen).slice(3)).toEqual(Array(2).fill(keysOf(seen)[0]));
  });

  test('on a refused form leaves the name free', async () => {
    answer(reply(422), reply(422), created);
    const api = connect({ store: storage()() });
    const errors = await Promise.all([1, 2].map(() => failureOf(api.post('payments', PAY))));
    expect(errors.map(({ outcome }) => outcome)).toEqual(['not-applied', 'not-applied']);
    expect(await api.post('payments', PAY_MORE)).toEqual({ id: 1 });
  });

  test('that is aborted in line ends at once, and lets nobody jump ahead', async () => {
    const slow = held(created);
    const seen = answer(slow.reply, replayed);
    const api = connect({ store: storage()() });
    const controller = new AbortController();
    const first = api.post('payments', PAY);
    const second = failureOf(api.post('payments', { ...PAY, signal: controller.signal }));
    const third = api.post('payments', PAY);
    await slow.reached;
    controller.abort();
    expect(await second).toMatchObject({ name: 'AbortError', outcome: 'unknown', attempts: 0 });
    await api.get('unrelated');
    slow.open();
    await Promise.all([first, third]);
    expect(seen.map(({ method }) => method)).toEqual(['POST', 'GET', 'POST']);
  });

  test('that runs out of time in line does not count as a use', async () => {
    const slow = held(reply(422));
    answer(slow.reply);
    const api = connect({ store: storage()() });
    const first = failureOf(api.post('payments', PAY));
    await slow.reached;
    const second = await failureOf(api.post('payments', { ...PAY, deadline: 5 }));
    expect(second).toMatchObject({ name: 'TimeoutError', outcome: 'unknown' });
    slow.open();
    expect([(await first).outcome, await api.intents.list()]).toEqual(['not-applied', []]);
  });
});

describe.each(STORAGES)('two clients on the same storage, in %s', (_, storage) => {
  /** Starts a payment that is held at one step in the store, and gives a rival client. */
  async function holdAt(step) {
    const open = storage();
    const latch = createLatch();
    const store = intercept(open(), step, (run) => latch.pass().then(run));
    const paying = connect({ store, retry: false }).post('payments', PAY);
    await latch.reached;
    const resume = () => {
      latch.open();
      return paying;
    };
    return { resume, rival: connect({ store: open(), retry: false }) };
  }

  test('that both find nothing agree on one key', async () => {
    const seen = answer(created, replayed);
    const { resume, rival } = await holdAt('claim');
    await rival.post('payments', PAY);
    await resume();
    expect(keysOf(seen)).toEqual(Array(2).fill(`"${(await rival.intents.get('pay')).key}"`));
  });

  test("that race with different requests send only the winner's", async () => {
    const seen = answer(created);
    const { resume, rival } = await holdAt('claim');
    await rival.post('payments', PAY_MORE);
    expect(await failureOf(resume())).toMatchObject({ reason: 'conflict', outcome: 'applied' });
    expect(seen.map(({ text }) => text)).toEqual(['{"amount":6}']);
  });

  test.each([
    ['look again', 'unknown', 'pending', networkError],
    ['settle', 'unknown', 'pending', networkError],
    ['look again', 'applied', 'done', created],
    ['settle', 'applied', 'done', created],
  ])('a refusal overtaken at "%s" is %s, and the intent stays %s', async (step, outcome, state, second) => {
    answer(reply(429), second);
    const { resume, rival } = await holdAt(step);
    await Promise.allSettled([rival.post('payments', PAY)]);
    expect(await failureOf(resume())).toMatchObject({ status: 429, outcome });
    expect((await rival.intents.get('pay')).state).toBe(state);
  });

  test('a success is recorded although the other has used the key meanwhile', async () => {
    answer(created, networkError);
    const { resume, rival } = await holdAt('settle');
    await failureOf(rival.post('payments', PAY));
    await resume();
    expect((await rival.intents.get('pay')).state).toBe('done');
  });

  test('a refusal is in doubt if the other has paid and pruned the record', async () => {
    answer(reply(429), created);
    const { resume, rival } = await holdAt('look again');
    await rival.post('payments', PAY);
    expect(await rival.intents.prune({ olderThan: 0 })).toBe(1);
    expect((await failureOf(resume())).outcome).toBe('unknown');
  });

  test.each([
    ['success', created],
    ['refusal', reply(422)],
  ])('a late %s leaves alone a new intent of the same name', async (_, first) => {
    answer(first, networkError);
    const { resume, rival } = await holdAt('settle');
    await rival.intents.forget('pay');
    const { idempotencyKey } = await failureOf(rival.post('payments', PAY_MORE));
    await Promise.allSettled([resume()]);
    expect(await rival.intents.get('pay')).toMatchObject({ key: idempotencyKey, state: 'pending' });
  });
});
