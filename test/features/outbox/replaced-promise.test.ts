import { memoryStore } from 'surefetch';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { clientOn, outboxOn } from './setup.js';

// As zone.js and Bluebird do. Async functions go on making promises of the runtime's own class.
beforeEach(() => void vi.stubGlobal('Promise', class extends Promise {}));
afterEach(() => void vi.unstubAllGlobals());

const retry = { limit: 1, baseDelay: 1, maxDelay: 1 };
const noContent = async () => new Response(null, { status: 204 });
const dropped = () => Promise.reject(new TypeError('fetch failed'));

test('a call is retried under its key', async () => {
  const fetch = vi.fn(noContent).mockImplementationOnce(dropped);
  const { idempotencyKey } = await clientOn(memoryStore(), { fetch, retry }).request('POST', 'payments');
  const keys = fetch.mock.calls.map(([request]) => JSON.parse(request.headers.get('idempotency-key')));
  expect(keys).toEqual([idempotencyKey, idempotencyKey]);
});

test('an entry whose answers are lost stays in doubt', async () => {
  const { outbox } = outboxOn(memoryStore(), { canSend: () => true }, { fetch: dropped, retry });
  await outbox.add('POST', 'payments');
  await outbox.flush();
  expect(await outbox.list()).toMatchObject([{ attempts: 2, outcome: 'unknown' }]);
});

test('a file is stored and sent whole', async () => {
  const bodies = [];
  const fetch = (request) =>
    request
      .text()
      .then((body) => bodies.push(body))
      .then(noContent);
  const { outbox } = outboxOn(memoryStore(), {}, { fetch });
  await outbox.add('POST', 'photos', { body: new Blob(['a photo']) });
  expect([(await outbox.flush()).delivered, bodies]).toEqual([1, ['a photo']]);
});
