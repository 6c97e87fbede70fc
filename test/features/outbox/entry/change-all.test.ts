import { memoryStore } from 'surefetch';
import { expect, test, vi } from 'vitest';
import { HOUR, queueOf } from '../../../stores/samples.js';
import { outboxOn, range, withEntries } from '../setup.js';

const COUNT = 4500;

/** An outbox with `COUNT` copies of one entry, each with the changes for its index. */
async function setUp(changesFor: (index: number) => object) {
  const store = memoryStore();
  const list = vi.fn(store.entries.list);
  const fetch = async () => new Response(null, { status: 204 });
  const { outbox } = outboxOn(withEntries(store, { list }), {}, { fetch });
  const queue = queueOf(store);
  await outbox.add('PUT', 'notes', { id: 'model' });
  const { record } = await queue.get('model');
  await outbox.discard('model');
  for (const index of range(COUNT)) {
    await queue.add(`${index}`, { record });
    await queue.update(`${index}`, 'added', { record, ...changesFor(index) });
  }
  const largestPage = () => Math.max(...list.mock.settledResults.map(({ value }) => value.length));
  return { store, outbox, largestPage };
}

test.each([
  ['resume', (outbox) => outbox.resume().then(() => outbox.flush())],
  ['flush with now', (outbox) => outbox.flush({ now: true })],
])('%s finds the backoffs among scheduled entries, a page at a time', async (_name, hurry) => {
  const backingOff = [0, 1999, 2000, COUNT - 1];
  const { outbox, largestPage } = await setUp((index) => ({
    delayMs: HOUR,
    token: backingOff.includes(index) ? 'backoff:0:nonce' : 'scheduled',
  }));
  expect(await hurry(outbox)).toEqual({ delivered: 4, pending: COUNT - 4, parked: 0 });
  expect(largestPage()).toBe(2000);
});

test('retryAll reads a page at a time', async () => {
  const { outbox, largestPage } = await setUp(() => ({ reason: 'rejected' }));
  expect(await outbox.retryAll()).toBe(COUNT);
  expect(await outbox.stats()).toMatchObject({ pending: COUNT, parked: 0 });
  expect(largestPage()).toBe(2000);
});

test('retryAll rejects if the store fails', async () => {
  const store = memoryStore();
  const { outbox } = outboxOn(store, {}, { fetch: async () => new Response(null, { status: 403 }) });
  await outbox.add('POST', 'payments');
  await outbox.flush();
  const down = new Error('Down.');
  vi.spyOn(store.entries, 'update').mockRejectedValueOnce(down);
  await expect(outbox.retryAll()).rejects.toBe(down);
});

test.each([{ status: '403' }, { reason: 'forbidden' }, 'rejected', null])(
  'retryAll refuses %j',
  async (options) => {
    await expect(outboxOn(memoryStore()).outbox.retryAll(options)).rejects.toThrow(TypeError);
  },
);
