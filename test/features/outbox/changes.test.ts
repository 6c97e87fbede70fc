import { memoryStore } from 'surefetch';
import { later } from 'surefetch/outbox';
import { expect, test, vi } from 'vitest';
import { HOUR } from '../../stores/samples.js';
import { reply, useMockApi } from '../../support/mock-api.js';
import { outboxOn, pathsOf } from './setup.js';

const { answer } = useMockApi();

test('update changes the timeout', async () => {
  const fetch = () => new Promise(() => {});
  const { outbox } = outboxOn(memoryStore(), {}, { fetch });
  const id = await outbox.add('POST', 'notes', { timeout: 900 });
  await outbox.update(id, { timeout: 5 });
  await outbox.flush();
  expect((await outbox.get(id)).lastError.message).toContain('timeout of 5 ms');
});

test.each([
  [{ body: 'new' }, 'new'],
  [{ form: { a: { b: 1 } } }, 'a[b]=1'],
])('update takes %j', async (changes, text) => {
  const { outbox } = outboxOn(memoryStore());
  const seen = answer(reply(204));
  await outbox.update(await outbox.add('POST', 'notes', { json: 1 }), changes);
  await outbox.flush();
  expect(decodeURIComponent(seen[0].text)).toBe(text);
  expect(seen[0].headers.get('content-type')).not.toContain('json');
});

test('retry takes runAt, meta and timeout, as update does', async () => {
  const fetch = vi.fn(() => new Promise(() => {})).mockResolvedValueOnce(new Response(null, { status: 422 }));
  const { outbox } = outboxOn(memoryStore(), {}, { fetch, timeout: 900 });
  const id = await outbox.add('POST', 'notes', { meta: 'old' });
  await outbox.flush();
  const runAt = Date.now() + HOUR;
  await outbox.retry(id, { runAt, meta: 'new', timeout: 5 });
  await outbox.flush({ now: true });
  expect(await outbox.get(id)).toMatchObject({ state: 'pending', attempts: 1, dueAt: runAt, meta: 'new' });

  await outbox.update(id, { runAt: 0 });
  await outbox.flush();
  expect((await outbox.get(id)).lastError.message).toContain('timeout of 5 ms');
});

test('a parked entry keeps the answer’s Retry-After', async () => {
  const { outbox } = outboxOn(memoryStore(), { maxAttempts: 1 });
  answer(reply(503, {}, { 'retry-after': '7' }));
  const id = await outbox.add('POST', 'notes');
  await outbox.flush();
  expect(await outbox.get(id)).toMatchObject({
    state: 'parked',
    problem: { headers: { 'retry-after': '7' } },
  });
});

test.each(['PUT', 'DELETE'])('the intent of a %s with no key is a lasting name too', async (method) => {
  const { outbox } = outboxOn(memoryStore(), {}, { idempotency: false });
  const seen = answer(reply(204));
  for (const _time of [1, 2]) {
    await outbox.add(method, 'notes/1', { intent: 'once' });
    await outbox.flush();
  }
  expect(seen).toHaveLength(1);
});

test('an entry in one lane waits for the one that it refers to in another', async () => {
  const ids = new Map();
  const options = {
    concurrency: 1,
    onDelivered: ({ id }) => ids.set(id, 'r1'),
    resolve: (id) => ids.get(id),
  };
  const { outbox } = outboxOn(memoryStore(), options);
  const seen = answer(reply(204));
  await outbox.add('POST', 'records/{id}/photos', { params: { id: later('record') }, lane: 'photos' });
  await outbox.add('POST', 'records', { id: 'record', lane: 'records' });
  await outbox.flush();
  expect(pathsOf(seen)).toEqual(['records', 'records/r1/photos']);
});
