import { memoryStore } from 'surefetch';
import { expect, test } from 'vitest';
import { ENCODINGS } from '../../support/encodings.js';
import { BASE_URL, reply, useMockApi } from '../../support/mock-api.js';
import { outboxOn } from './setup.js';

const { answer } = useMockApi();

test.each(ENCODINGS)('a key in the query that a problem quotes %s is not stored', async (_, key, echo) => {
  const quoting = (text) => ({ title: `Bad ${text}`, instance: `/orders?key=${text}&n=1`, [text]: [text] });
  answer(reply(403, quoting(echo)));
  const { outbox } = outboxOn(memoryStore(), {}, { baseUrl: `${BASE_URL}?key=${encodeURIComponent(key)}` });
  const id = await outbox.add('POST', 'orders');
  await outbox.flush();
  const { title, instance, extensions } = (await outbox.get(id)).problem;
  expect({ title, instance, ...extensions }).toEqual(quoting('…'));
});

test("a vendor's own header for a key is masked too", async () => {
  answer(reply(403, { detail: 'No access for hunter2hunter2' }));
  const { outbox } = outboxOn(memoryStore(), {}, { headers: { 'x-acme-key': 'hunter2hunter2' } });
  const id = await outbox.add('POST', 'orders');
  await outbox.flush();
  expect((await outbox.get(id)).problem.detail).toBe('No access for …');
});
