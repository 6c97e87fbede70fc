import { DecodeError, memoryStore } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, networkError, reply, type Seen, useMockApi } from '../../support/mock-api.js';
import { connect, created, held, keysOf, PAY, PAY_MORE, replayed, STORAGES } from './fixtures.js';

const { answer } = useMockApi();

const reserving = (options = {}) => connect({ idempotency: { reserve: 'slots' }, ...options });
const issue = (location: string) => reply(201, undefined, { location });
const slot = (id: number) => issue(`/v1/slots/${id}`);
const pathsOf = (seen: Seen[]) => seen.map(({ url }) => url.href.replace(`${BASE_URL}/`, ''));

describe('reserve', () => {
  test('takes an id, and posts the body there until it is acknowledged', async () => {
    const seen = answer(networkError, reply(503), slot(1), networkError, reply(409), replayed);
    const result = await reserving().request('POST', 'payments', { json: { amount: 5 } });
    expect(result).toMatchObject({ data: { id: 1 }, idempotencyKey: `${BASE_URL}/slots/1`, attempts: 3 });
    expect(pathsOf(seen)).toEqual([...Array(3).fill('slots'), ...Array(3).fill('slots/1')]);
    expect(seen.map(({ method, text }) => method + text)).toEqual([
      ...Array(3).fill('POST'),
      ...Array(3).fill('POST{"amount":5}'),
    ]);
    expect(keysOf(seen)).toEqual(Array(6).fill(null));
  });

  test.each([
    ['slots/1', 'slots/1'],
    [`${BASE_URL}/slots/1#top`, 'slots/1'],
    ['?id=a%2Bb&sig=c', 'slots?id=a%2Bb&sig=c'],
  ])('resolves a Location of %s', async (location, path) => {
    const seen = answer(issue(location), created);
    await reserving().post('payments');
    expect(pathsOf(seen)).toEqual(['slots', path]);
  });

  test.each([
    ['none', created],
    ['another origin', issue('https://other.test/slots/1')],
    ['another scheme', issue('http://api.test/v1/slots/1')],
  ])('sends no body if the Location is %s', async (_, first) => {
    const seen = answer(first, created);
    const error = await failureOf(reserving().post('payments', { json: {} }));
    expect(error).toBeInstanceOf(DecodeError);
    expect(error).toMatchObject({ outcome: 'not-applied', idempotencyKey: undefined });
    expect(pathsOf(seen)).toEqual(['slots']);
  });

  test('that fails leaves the write not applied, and says which step it was', async () => {
    answer(reply(503));
    const error = await failureOf(reserving().post('payments'));
    expect(error).toMatchObject({ status: 503, outcome: 'not-applied', attempts: 4 });
    expect(error.message).toContain('idempotency.reserve');
  });

  test("asks with the call's credentials, but not with what describes its body or target", async () => {
    const seen = answer(slot(1), created);
    const headers = { 'x-account': 'a', 'content-type': 'application/json', 'if-match': '"1"' };
    await reserving({ auth: () => 'Bearer t' }).post('payments', { json: {}, headers, query: { a: 1 } });
    const sent = seen.map((request) =>
      ['authorization', ...Object.keys(headers)].map((name) => request.headers.get(name)),
    );
    expect(sent).toEqual([
      ['Bearer t', 'a', null, null],
      ['Bearer t', 'a', 'application/json', '"1"'],
    ]);
    expect(pathsOf(seen)).toEqual(['slots', 'slots/1?a=1']);
  });

  test('without a baseUrl is relative to the call, and has its userinfo', async () => {
    const seen = answer(slot(1), created);
    await reserving({ baseUrl: undefined }).post('https://u:p@api.test/v1/payments');
    expect(pathsOf(seen)).toEqual(['slots', 'slots/1']);
    expect(seen.map(({ headers }) => headers.get('authorization'))).toEqual(Array(2).fill('Basic dTpw'));
  });

  test.each(['/v1/slots/1', '/v1/slots/1?token=secret'])(
    "sends the base URL's query with both steps, and keeps it out of the key, given %s",
    async (location) => {
      const seen = answer(issue(location), created);
      const result = await reserving({ baseUrl: `${BASE_URL}?token=secret` }).request('POST', 'payments');
      expect(pathsOf(seen)).toEqual(['slots?token=secret', 'slots/1?token=secret']);
      expect(result.idempotencyKey).toBe(`${BASE_URL}/slots/1`);
    },
  );

  test('goes straight to a URI given as idempotencyKey', async () => {
    const seen = answer(slot(1), networkError, replayed);
    const api = reserving({ retry: false });
    const { idempotencyKey, outcome } = await failureOf(api.post('payments'));
    await api.post('payments', { idempotencyKey });
    expect([outcome, ...pathsOf(seen)]).toEqual(['unknown', 'slots', 'slots/1', 'slots/1']);
  });

  test('gives a PATCH no key, so it is not retried', async () => {
    const seen = answer(networkError, created);
    await failureOf(reserving().patch('payments/1'));
    expect([pathsOf(seen), keysOf(seen)]).toEqual([['payments/1'], [null]]);
  });

  const elsewhere = { reserve: 'https://other.test/slots' };
  test.each([
    ['a path on another origin', 'POST', {}, { idempotency: elsewhere }],
    ['that with no baseUrl', 'POST', { baseUrl: undefined }, { idempotency: elsewhere }],
    ['a path outside baseUrl under an intent', 'POST', {}, { ...PAY, idempotency: { reserve: '../slots' } }],
    ['an intent on a PATCH', 'PATCH', {}, PAY],
    ['a key that is no URI', 'POST', {}, { idempotencyKey: 'order-1' }],
    ['a key on another origin', 'POST', {}, { idempotencyKey: 'https://api.test.other.test/1' }],
  ])('refuses %s, with nothing sent', async (_, method, client, options) => {
    const seen = answer(slot(1), created);
    const api = reserving({ store: memoryStore(), ...client });
    const error = await failureOf(api.request(method, `${BASE_URL}/payments`, options));
    expect(error).toMatchObject({
      name: 'TypeError',
      message: expect.stringContaining('idempotency.reserve'),
    });
    expect(seen).toEqual([]);
  });
});

describe.each(STORAGES)('reserve under an intent, in %s', (_, storage) => {
  test('stores the URI before the body leaves, and goes back to it after a restart', async () => {
    const open = storage();
    const lost = held(networkError);
    const seen = answer(slot(1), lost.reply, replayed);
    const first = failureOf(reserving({ store: open(), retry: false }).post('payments', PAY));
    await lost.reached;
    const api = reserving({ store: open() });
    expect(await api.intents.get('pay')).toMatchObject({ key: `${BASE_URL}/slots/1`, state: 'pending' });
    lost.open();
    await first;

    await api.post('payments', PAY);
    expect((await failureOf(api.post('payments', PAY_MORE))).reason).toBe('conflict');
    expect(pathsOf(seen)).toEqual(['slots', 'slots/1', 'slots/1']);
  });

  test('stores nothing if no id was issued', async () => {
    answer(reply(403));
    const api = reserving({ store: storage()() });
    const error = await failureOf(api.post('payments', PAY));
    expect(error).toMatchObject({ name: 'ProblemError', status: 403, outcome: 'not-applied' });
    expect(await api.intents.list()).toEqual([]);
  });

  test("the loser of a race drops its own id and uses the winner's", async () => {
    const open = storage();
    const slow = held(slot(1));
    const seen = answer(slow.reply, slot(2), created, replayed);
    const loser = reserving({ store: open() }).post('payments', PAY);
    await slow.reached;
    await reserving({ store: open() }).post('payments', PAY);
    slow.open();
    await loser;
    expect(pathsOf(seen)).toEqual(['slots', 'slots', 'slots/2', 'slots/2']);
  });

  test('a second click that gives up while the first still asks for an id is in doubt', async () => {
    const slow = held(slot(1));
    answer(slow.reply, created);
    const api = reserving({ store: storage()() });
    const first = api.post('payments', PAY);
    await slow.reached;
    const error = await failureOf(api.post('payments', { ...PAY, signal: AbortSignal.abort() }));
    slow.open();
    expect([error.outcome, await first]).toEqual(['unknown', { id: 1 }]);
  });
});
