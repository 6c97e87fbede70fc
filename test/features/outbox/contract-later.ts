import { later } from 'surefetch/outbox';
import { expect, test, vi } from 'vitest';
import type { Backend } from '../../stores/backends.js';
import { networkError, reply } from '../../support/mock-api.js';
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

  test('a later value fills a header, a form and a nested query, and the entry is still known if added again', async () => {
    const store = (await backend())();
    const { outbox } = outboxOn(store, { resolve: (ref) => ({ etag: '"v2"', id: 'a&b=c' })[ref] });
    const seen = answer(networkError);
    const add = (etag = 'etag') =>
      outbox.add('PATCH', 'records', {
        id: 'edit',
        headers: { 'If-Match': later(etag) },
        query: { filter: { id: later('id') } },
        form: { parent: { id: later('id') } },
      });
    await add();
    await outbox.flush();
    await add();
    await expect(add('other')).rejects.toMatchObject({ reason: 'conflict' });
    expect(seen).toHaveLength(1);
    expect(seen[0].headers.get('if-match')).toBe('"v2"');
    expect([...seen[0].url.searchParams]).toEqual([['filter[id]', 'a&b=c']]);
    expect([...new URLSearchParams(seen[0].text)]).toEqual([['parent[id]', 'a&b=c']]);
  });

  test('a value that would break out of its header parks the entry', async () => {
    const { outbox, parked } = outboxOn((await backend())(), { resolve: () => 'a\r\nx-admin: 1' });
    const seen = answer(reply(204));
    await outbox.add('PATCH', 'records', { headers: { 'if-match': later('etag') } });
    await outbox.flush();
    expect([parked, seen]).toMatchObject([[{ reason: 'unresolved' }], []]);
  });

  async function withPhotoFirst(options = {}) {
    const ids = new Map();
    const onDelivered = ({ id, data }) => ids.set(id, data?.id);
    const made = outboxOn((await backend())(), { onDelivered, resolve: (ref) => ids.get(ref), ...options });
    await made.outbox.add('POST', 'records/{id}/photos', { id: 'photo', params: { id: later('record') } });
    await made.outbox.add('POST', 'records', { id: 'record', lane: 'other' });
    return made;
  }

  test.each([1, 8])(
    'an entry waits for the one that it refers to, in any lane (%i at once)',
    async (concurrency) => {
      const seen = answer(reply(201, { id: 'r1' }));
      const { outbox } = await withPhotoFirst({ concurrency });
      expect(await outbox.flush()).toEqual({ delivered: 2, pending: 0, parked: 0 });
      expect(pathsOf(seen)).toEqual(['records', 'records/r1/photos']);
    },
  );

  test('it waits at no cost while that one is parked, and is parked once that has gone', async () => {
    const seen = answer(reply(422));
    const { outbox } = await withPhotoFirst({ maxAttempts: 1 });
    for (const _flush of [1, 2, 3]) await outbox.flush({ now: true });
    expect(await outbox.get('photo')).toMatchObject({
      state: 'pending',
      attempts: 0,
      outcome: 'not-applied',
    });
    await outbox.discard('record');
    await outbox.flush();
    expect([(await outbox.get('photo')).reason, seen.length]).toEqual(['unresolved', 1]);
  });

  test('an entry does not wait for itself, or for one that is behind it', async () => {
    const { outbox } = outboxOn((await backend())());
    await outbox.add('POST', 'a', { id: 'self', json: later('self') });
    await outbox.add('POST', 'b', { json: later('behind'), lane: 'lane' });
    await outbox.add('POST', 'c', { id: 'behind', lane: 'lane' });
    await outbox.flush();
    expect((await outbox.stats()).byReason).toEqual({ unresolved: 2 });
  });

  test('later is refused wherever nothing would fill it in', async () => {
    const store = (await backend())();
    const { outbox } = outboxOn(store);
    const misuses = [
      () => outbox.add('POST', `records/${later('a')}`),
      () => outbox.add('POST', 'records', { meta: later('a') }),
      () => outbox.add('POST', 'records', { headers: { 'if-match': `W/${later('a')}` } }),
      () => outbox.add('POST', 'records', { json: later(undefined) }),
      () => clientOn(store).post('records', { json: { id: later('a') } }),
    ];
    for (const misuse of misuses) await expect(async () => misuse()).rejects.toThrow(TypeError);
    expect(await outbox.list()).toEqual([]);
  });
}
