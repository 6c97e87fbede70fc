import { createClient, memoryStore, TimeoutError } from 'surefetch';
import { expect, test, vi } from 'vitest';
import { deferred, fakeFetch, runOut, stall, useFakeClock } from '../../support/fakes.js';
import { BASE_URL, reply } from '../../support/mock-api.js';

useFakeClock();

test.each([
  ['list', undefined, 'not-applied'],
  ['get', 'order', 'not-applied'],
  ['forget', 'order', 'unknown'],
  ['prune', { olderThan: 0 }, 'unknown'],
])("intents.%s ends at the client's deadline when the store never answers", async (name, given, outcome) => {
  const intents = { get: stall, list: stall, swap: stall, prune: stall };
  const api = createClient({ baseUrl: BASE_URL, store: { ...memoryStore(), intents }, deadline: 700 });
  const { result, tookMs } = await runOut(api.intents[name](given));

  expect(result).toBeInstanceOf(TimeoutError);
  expect(result).toMatchObject({ outcome, message: expect.stringContaining(`intents.${name}() timed out`) });
  expect(tookMs).toBe(700);
});

test('a forget that has timed out does not delete an intent that it reads afterwards', async () => {
  const store = memoryStore();
  const { fetch } = fakeFetch(reply(201, {}));
  const api = createClient({ baseUrl: BASE_URL, fetch, store, idempotency: true, deadline: 700 });
  const { get } = store.intents;
  const free = deferred();
  vi.spyOn(store.intents, 'get').mockImplementationOnce((...key) => free.promise.then(() => get(...key)));
  await runOut(api.intents.forget('order'));
  await api.post('orders', { intent: 'order' });
  free.resolve();
  await vi.runAllTimersAsync();

  expect(await api.intents.get('order')).toMatchObject({ state: 'done' });
});
