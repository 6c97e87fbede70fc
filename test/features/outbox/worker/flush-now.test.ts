import { memoryStore } from 'surefetch';
import { expect, test } from 'vitest';
import { reply, useMockApi } from '../../../support/mock-api.js';
import { stopClock } from '../../keys/fixtures.js';
import { outboxOn, RETENTION, withEntries } from '../setup.js';

const { answer } = useMockApi();

test('flush({ now: true }) sends an entry whose backoff ends while the flush begins', async () => {
  const setClock = stopClock();
  const store = memoryStore();
  answer(reply(503), reply(201));
  const { outbox } = outboxOn(store);
  await outbox.add('POST', 'payments');
  await outbox.flush();

  const list = (...args) => {
    setClock(RETENTION / 2);
    return store.entries.list(...args);
  };
  const late = outboxOn(withEntries(store, { list })).outbox;
  expect(await late.flush({ now: true })).toEqual({ delivered: 1, pending: 0, parked: 0 });
});
