import { later } from 'surefetch/outbox';
import { expect, test, vi } from 'vitest';
import type { Backend } from '../stores/backends.js';
import { networkError, reply } from '../support/mock-api.js';
import type { Answer } from './contract.js';
import { clientOn, elapse, keysOf, outboxOn, pathsOf } from './setup.js';

export function laterContract(backend: Backend, answer: Answer) {
  test('a photo gets its record’s id in params, query and json, with a new outbox for each step', async () => {
    const open = await backend();
    const ids = new Map();
    const onDelivered = ({ meta, data }) => void (meta && ids.set(meta, data.id));
    const resolve = vi.fn((ref) => ids.get(ref));
    const reopen = () => outboxOn(open(), { onDelivered, resolve }).outbox;
    const seen = answer(reply(201, { id: 'r/$& 1' }), networkError, reply(204));
    const record = later('local');
    await reopen().add('POST', 'records', { meta: 'local', lane: 'lane' });
    const photo = {
      params: { record },
      query: { of: [record, 'x'] },
      json: { in: [{ record }] },
      lane: 'lane',
    };
    const id = await reopen().add('POST', 'records/{record}/photos', photo);
    await reopen().flush();
    ids.set('local', 'changed');
    expect(await reopen().add('POST', 'records/{record}/photos', { ...photo, id })).toBe(id);
    await elapse(open());
    expect(await reopen().flush()).toEqual({ delivered: 1, pending: 0, parked: 0 });

    expect(resolve.mock.calls).toEqual([['local', { id, meta: undefined, scope: 'acme' }]]);
    for (const { url, text } of seen.slice(1)) {
      expect(url.href).toBe('https://api.test/v1/records/r%2F%24%26%201/photos?of=r%2F%24%26%201&of=x');
      expect(text).toBe('{"in":[{"record":"r/$& 1"}]}');
    }
    expect([seen.length, keysOf(seen)[2]]).toEqual([3, keysOf(seen)[1]]);
  });

  test('a later value keeps its type in json, and is a query value like any other', async () => {
    const values = { number: 7, list: [1, 2], nothing: null };
    const { outbox } = outboxOn((await backend())(), { resolve: ({ name }) => values[name] });
    const seen = answer(reply(204));
    const blanks = Object.fromEntries(Object.keys(values).map((name) => [name, later({ name })]));
    await outbox.add('POST', 'notes', { json: blanks, query: blanks });
    await outbox.flush();
    expect([JSON.parse(seen[0].text), seen[0].url.search]).toEqual([values, '?number=7&list=1&list=2']);
  });

  test.each([
    ['no value', undefined, 0],
    ['a value that would leave the path', '..', 1],
  ])('%s parks the entry as unresolved, and a retry asks again', async (_name, value, reported) => {
    const resolve = vi.fn(() => 'r1').mockReturnValueOnce(value);
    const { outbox, parked, errors } = outboxOn((await backend())(), { resolve });
    const seen = answer(reply(204));
    const id = await outbox.add('PUT', 'records/{id}', {
      params: { id: later('a') },
      body: Uint8Array.of(1),
    });
    await outbox.flush();
    expect([parked, seen, errors.length]).toMatchObject([
      [{ reason: 'unresolved', outcome: 'not-applied' }],
      [],
      reported,
    ]);
    await outbox.retry(id);
    await outbox.flush();
    expect([pathsOf(seen), seen[0].bytes]).toEqual([['records/r1'], Uint8Array.of(1)]);
  });

  test('a resolve that throws is reported, and asked again', async () => {
    const store = (await backend())();
    const down = new Error('Down.');
    const { outbox, errors } = outboxOn(store, { resolve: vi.fn(() => 1).mockRejectedValueOnce(down) });
    answer(reply(204));
    await outbox.add('POST', 'notes', { json: later('a') });
    expect([await outbox.flush(), errors]).toEqual([{ delivered: 0, pending: 1, parked: 0 }, [down]]);
    expect((await outbox.flush({ now: true })).delivered).toBe(1);
  });

  test('an entry with a later value takes its intent once it is filled', async () => {
    const store = (await backend())();
    const { outbox } = outboxOn(store, { resolve: () => 7 });
    const seen = answer(reply(201, {}));
    await outbox.add('POST', 'payments', { json: { order: later('a') }, intent: 'pay' });
    await clientOn(store).post('payments', { json: { order: 7 }, intent: 'pay' });
    expect((await outbox.flush()).delivered).toBe(1);
    expect(keysOf(seen)[1]).toBe(keysOf(seen)[0]);
  });

  test('later is refused wherever nothing would fill it in', async () => {
    const store = (await backend())();
    const { outbox } = outboxOn(store);
    const misuses = [
      () => outbox.add('POST', `records/${later('a')}`),
      () => outbox.add('POST', 'records', { meta: later('a') }),
      () => outbox.add('POST', 'records', { headers: { 'x-record': later('a') } }),
      () => outbox.add('POST', 'records', { json: later(undefined) }),
      () => clientOn(store).post('records', { json: { id: later('a') } }),
    ];
    for (const misuse of misuses) await expect(async () => misuse()).rejects.toThrow(TypeError);
    expect(await outbox.list()).toEqual([]);
  });
}
