import { IntentError } from 'surefetch';
import { beforeEach, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, networkError, reply, useMockApi } from '../../support/mock-api.js';
import {
  connect,
  created,
  held,
  keysOf,
  PAY,
  PAY_MORE,
  REPLAYED,
  replayed,
  STORAGES,
  stopClock,
  UUID_V4,
} from '../keys/fixtures.js';

const { answer } = useMockApi();

describe.each(STORAGES)('in %s', (_, storage) => {
  /** A client as a new process would make it. */
  let restart: (options?: object) => ReturnType<typeof connect>;
  beforeEach(() => {
    const open = storage();
    restart = (options) => connect({ store: open(), retry: false, ...options });
  });
  const pay = (options = {}) => restart().request('POST', 'payments', { ...PAY, ...options });
  const state = async () => (await restart().intents.get('pay'))?.state;

  /** Each way for an earlier use to have ended, with the outcome that the intent then has. */
  const EARLIER = [
    ['pending', 'unknown', networkError],
    ['done', 'applied', created],
  ] as const;

  test('the key is stored before the request leaves, and is done after the answer', async () => {
    const slow = held(created);
    const seen = answer(slow.reply);
    const paying = pay();
    await slow.reached;
    const [stored] = await restart().intents.list();
    expect(stored).toEqual({
      name: 'pay',
      key: expect.stringMatching(UUID_V4),
      state: 'pending',
      createdAt: expect.any(Number),
    });
    expect(keysOf(seen)).toEqual([`"${stored.key}"`]);
    slow.open();
    await paying;
    expect(await restart().intents.get('pay')).toEqual({ ...stored, state: 'done' });
  });

  describe.each(EARLIER)('a %s intent', (earlier, outcome, first) => {
    const useOnce = async (...later) => {
      const seen = answer(first, ...later);
      await Promise.allSettled([pay()]);
      return seen;
    };

    test('is sent again with its key, so that the server replays', async () => {
      const seen = await useOnce(replayed);
      const result = await pay({ headers: { 'x-trace': 'other' }, auth: () => 'Bearer renewed' });
      expect(result).toMatchObject({ data: { id: 1 }, replayed: true });
      expect(keysOf(seen)).toEqual(Array(2).fill(`"${result.idempotencyKey}"`));
      expect(await state()).toBe('done');
    });

    test(`outlives a refusal, whose outcome is ${outcome}`, async () => {
      await useOnce(reply(422));
      expect(await failureOf(pay())).toMatchObject({ status: 422, outcome });
      expect(await state()).toBe(earlier);
    });

    test(`outlives a call that was aborted at once, whose outcome is ${outcome}`, async () => {
      await useOnce();
      expect(await failureOf(pay({ signal: AbortSignal.abort() }))).toMatchObject({
        name: 'AbortError',
        outcome,
      });
      expect(await state()).toBe(earlier);
    });

    test('holds back another request under its name', async () => {
      const seen = await useOnce(created);
      const api = restart();
      const others = [
        api.post('payments', PAY_MORE),
        api.post('payments', { intent: 'pay' }),
        api.post('refunds', PAY),
        api.patch('payments', PAY),
        api.post('payments', { ...PAY, query: { live: true } }),
        api.post('payments', { ...PAY, baseUrl: `${BASE_URL}?account=b` }),
        ...[{ format: 'bare' }, { header: 'X-Key' }, { field: 'key' }, { reserve: 'slots' }].map(
          (idempotency) => api.post('payments', { ...PAY, idempotency }),
        ),
      ];
      for (const error of await Promise.all(others.map(failureOf))) {
        expect(error).toBeInstanceOf(IntentError);
        expect(error).toMatchObject({ reason: 'conflict', outcome, attempts: 0 });
      }
      expect([seen.length, await state()]).toEqual([1, earlier]);
    });

    test('is held back, and kept, from 90% of retention after its first use', async () => {
      const setClock = stopClock();
      const seen = await useOnce(networkError);
      const idempotency = { retention: 1000 };
      setClock(899);
      expect((await failureOf(pay({ idempotency }))).name).toBe('NetworkError');
      setClock(900);
      const error = await failureOf(pay({ idempotency }));
      expect(error).toBeInstanceOf(IntentError);
      expect(error).toMatchObject({ reason: 'expired', outcome, attempts: 0 });
      expect([seen.length, await state()]).toEqual([2, earlier]);
    });

    test('is not sent if it expires while auth runs', async () => {
      const setClock = stopClock();
      const seen = await useOnce(created);
      const error = await failureOf(pay({ auth: () => setClock(27 * 60_000) }));
      expect([error.reason, error.outcome, seen.length]).toEqual(['expired', outcome, 1]);
    });

    test('can be forgotten, and the next call is a new write', async () => {
      const seen = await useOnce(created);
      await restart().intents.forget('pay');
      await restart().intents.forget('pay');
      await pay();
      expect(new Set(keysOf(seen)).size).toBe(2);
    });
  });

  test.each([
    ['a refusal', reply(422), {}, undefined, 'not-applied'],
    ['a failure in auth', created, { auth: () => Promise.reject(new Error('no')) }, undefined, 'not-applied'],
    ['a 5xx', reply(500), {}, 'pending', 'unknown'],
    ['a replayed 5xx', reply(500, {}, REPLAYED), {}, 'pending', 'unknown'],
    ['a 409', reply(409), {}, 'pending', 'unknown'],
    ["a portal's page", () => new Response('<html>Log in</html>'), {}, 'pending', 'unknown'],
    ['data that fails the schema', created, { schema: z.string() }, 'done', 'applied'],
  ])('a first use that ends in %s leaves what its outcome says', async (_, first, options, left, outcome) => {
    answer(first);
    expect((await failureOf(pay(options))).outcome).toBe(outcome);
    expect(await state()).toBe(left);
  });

  test.each([
    ['a refusal of its only use', [reply(422)]],
    ['a replayed refusal of a lost one', [networkError, reply(402, {}, REPLAYED)]],
  ])('a corrected form goes out with a new key after %s', async (_, replies) => {
    const seen = answer(...replies, created);
    const outcomes = [];
    for (const _ of replies) outcomes.push((await failureOf(pay())).outcome);
    await pay(PAY_MORE);
    expect(outcomes.at(-1)).toBe('not-applied');
    expect(new Set(keysOf(seen)).size).toBe(2);
  });

  test('nothing undoes a done intent, not even a replayed refusal', async () => {
    answer(created, reply(402, {}, REPLAYED));
    await pay();
    expect([(await failureOf(pay())).outcome, await state()]).toEqual(['applied', 'done']);
  });

  test('equal payments are two writes under another name, scope or base URL', async () => {
    const seen = answer(created);
    const others = [
      {},
      { intent: 'Pay' },
      { scope: 'ann' },
      { scope: 'bob' },
      { baseUrl: 'https://api.test/v2' },
    ];
    for (const options of others) await pay(options);
    expect(new Set(keysOf(seen)).size).toBe(5);
    expect(await restart({ scope: 'ann' }).intents.list()).toHaveLength(1);
  });

  test('a trailing slash or new credentials in the base URL do not hide an intent', async () => {
    const seen = answer(created);
    await pay();
    await pay({ baseUrl: 'https://u:p@API.test:443/v1/' });
    expect(new Set(keysOf(seen)).size).toBe(1);
    expect(await restart({ baseUrl: `${BASE_URL}?token=new` }).intents.list()).toHaveLength(1);
  });

  test('any text is a name', async () => {
    answer(created);
    const names = ['__proto__', "'; --", 'a\0b', 'a\0c', '\ud800', '\ud801', '支払い', '007', '7'];
    for (const intent of names) await pay({ intent });
    expect((await restart().intents.list()).map(({ name }) => name).sort()).toEqual(names.sort());
  });

  test("list is oldest first, and prune takes only this scope's old done intents", async () => {
    const setClock = stopClock();
    answer(networkError, created);
    await failureOf(pay({ intent: 'z pending' }));
    await pay({ intent: 'theirs', scope: 'bob' });
    for (const [age, intent] of ['y old', 'x new'].entries()) {
      setClock(age + 1);
      await pay({ intent });
    }
    setClock(1001);
    const { intents } = restart();
    const names = async () => (await intents.list()).map(({ name }) => name);
    expect(await intents.prune({ olderThan: Infinity })).toBe(0);
    expect(await names()).toEqual(['z pending', 'y old', 'x new']);
    expect(await intents.prune({ olderThan: 1000 })).toBe(1);
    expect(await names()).toEqual(['z pending', 'x new']);
    expect(await restart({ scope: 'bob' }).intents.list()).toHaveLength(1);
  });

  test("with no scope, prune asks for scopes: 'all', which covers every scope of its base URL", async () => {
    answer(created);
    const { intents } = restart();
    expect(await intents.prune({ olderThan: 0 })).toBe(0);
    for (const scope of ['ann', 'bob']) await pay({ intent: 'order', scope });
    await pay({ intent: 'order', baseUrl: `${BASE_URL}/other` });

    await expect(intents.prune({ olderThan: 0 })).rejects.toThrow("pass scopes: 'all'");
    await expect(intents.prune({ olderThan: 0, scopes: 'bob' })).rejects.toThrow('scopes must be');
    expect(await intents.prune({ olderThan: 0, scopes: 'all' })).toBe(2);
    expect(await restart({ scope: 'bob' }).intents.list()).toEqual([]);
    expect(await restart({ baseUrl: `${BASE_URL}/other` }).intents.list()).toHaveLength(1);
  });

  test('get, forget and prune refuse a missing argument', async () => {
    const { intents } = restart();
    await expect(intents.get()).rejects.toThrow('name must be');
    await expect(intents.forget()).rejects.toThrow('name must be');
    await expect(intents.prune()).rejects.toThrow('olderThan must be');
    await expect(intents.prune({ olderThan: -1 })).rejects.toThrow('olderThan must be');
  });
});
