import { memoryStore } from 'surefetch';
import { upload } from 'surefetch/streams';
import { afterEach, expect, test, vi } from 'vitest';
import { reply, useMockApi } from '../../support/mock-api.js';
import { createGate, outboxOn, pretendBrowser, settle } from './setup.js';

// The rules for any entry hold for one that goes by tus.

const { answer } = useMockApi();
const FILE = { body: Uint8Array.of(1), resumable: {} };
const created = reply(201, undefined, { location: '/v1/files/1' });

afterEach(() => void vi.unstubAllGlobals());

test.each([
  ['its creation', 0],
  ['its bytes', 1],
])('an account that signs in while auth runs for %s does not send it', async (_, sent) => {
  pretendBrowser();
  const seen = answer(created, reply(204, undefined, { 'upload-offset': '1' }));
  const [store, gate] = [memoryStore(), createGate()];
  const auth = () => (seen.length < sent ? 'Bearer ann' : gate.wait().then(() => 'Bearer bob'));
  const ann = outboxOn(store, { upload }, { scope: 'ann', auth }).outbox;
  await ann.add('POST', 'files', FILE);
  ann.start();
  await gate.reached;
  outboxOn(store, {}, { scope: 'bob' }).outbox.start();
  await settle();
  gate.open();
  await ann.flush();
  expect(seen.map(({ headers }) => headers.get('authorization'))).toEqual(Array(sent).fill('Bearer ann'));
  expect(await ann.list()).toMatchObject([{ state: 'pending', outcome: 'not-applied' }]);
});

test.each([
  [501, 'parked'],
  [507, 'parked'],
  [503, 'pending'],
  [522, 'pending'],
])('a %i leaves it %s, as it does any entry', async (status, state) => {
  const { outbox } = outboxOn(memoryStore(), { upload });
  answer(reply(status));
  await outbox.add('POST', 'files', FILE);
  await outbox.add('POST', 'notes');
  await outbox.flush();
  expect(await outbox.list()).toMatchObject([{ state }, { state }]);
});

test.each([
  ['its creation', 100, []],
  ['its creation', 3600, []],
  ['its bytes', 100, [created]],
])('a wait that is asked of %s, of %i s, pauses its scope', async (_, seconds, before) => {
  const { outbox } = outboxOn(memoryStore(), { upload }, { retry: { limit: 3 } });
  const seen = answer(...before, reply(429, {}, { 'retry-after': `${seconds}` }));
  await outbox.add('POST', 'files', FILE);
  await outbox.flush();
  expect((await outbox.stats()).pausedUntil).toBeGreaterThan(Date.now() + seconds * 500);
  expect(seen).toHaveLength(before.length + 1);
});

test('a refusal is stored in the server’s words, less the token that it quotes', async () => {
  const { outbox } = outboxOn(memoryStore(), { upload }, { auth: () => 'Bearer hunter2' });
  answer(reply(403, { title: 'Not for hunter2', detail: 'hunter2 is over its quota' }));
  const id = await outbox.add('POST', 'files', FILE);
  await outbox.flush();
  const entry = await outbox.get(id);
  expect(entry).toMatchObject({
    reason: 'rejected',
    problem: { body: expect.stringContaining('over its quota') },
  });
  expect(JSON.stringify(entry)).not.toContain('hunter2');
});
