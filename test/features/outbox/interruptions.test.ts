import Database from 'libsql';
import { memoryStore } from 'surefetch';
import { sqliteStore } from 'surefetch/sqlite';
import { afterEach, expect, test, vi } from 'vitest';
import { QUICK, reply, useMockApi } from '../../support/mock-api.js';
import { createGate, outboxOn, PATIENTLY, pathsOf, withEntries } from './setup.js';

const { answer } = useMockApi();
afterEach(() => void vi.unstubAllGlobals());

const done = reply(204);

async function addOldAndNew(outbox) {
  await outbox.add('PUT', 'old', { id: 'old', lane: 'lane' });
  await outbox.add('PUT', 'new', { lane: 'lane' });
}

test('an entry that another outbox discards is not retried over its successor', async () => {
  const store = memoryStore();
  const { outbox } = outboxOn(store, {}, { retry: QUICK });
  const discard = () => outboxOn(store).outbox.discard('old');
  const seen = answer((request) => discard().then(() => reply(503)(request)), done);
  await addOldAndNew(outbox);
  await outbox.flush();
  expect(pathsOf(seen)).toEqual(['old', 'new']);
});

test('an entry that is discarded while auth is pending never leaves', async () => {
  const gate = createGate();
  const { outbox } = outboxOn(memoryStore(), {}, { auth: () => gate.wait().then(() => 'Bearer a') });
  const seen = answer(done);
  await addOldAndNew(outbox);
  const flushed = outbox.flush();
  await gate.reached;
  await outbox.discard('old');
  gate.open();
  await flushed;
  expect(pathsOf(seen)).toEqual(['new']);
});

test('a lane waits for the attempt in flight of an entry that is discarded', async () => {
  const gate = createGate();
  const events = [];
  const onAttempt = ({ route }) => events.push(`send ${route}`);
  const { outbox, delivered } = outboxOn(memoryStore(), {}, { onAttempt });
  answer(gate.before(done), done);
  await addOldAndNew(outbox);
  outbox.start();
  await gate.reached;
  await outbox.discard('old');
  await vi.waitFor(async () => expect(await outbox.list()).toMatchObject([{ attempts: 1 }]), PATIENTLY);
  events.push('answer old');
  gate.open();
  await vi.waitFor(() => expect(delivered).toHaveLength(2), PATIENTLY);
  expect(events).toEqual(['send old', 'answer old', 'send new']);
});

test('going offline ends the retries of a send', async () => {
  const { outbox } = outboxOn(memoryStore(), {}, { retry: QUICK });
  const seen = answer((request) => {
    vi.stubGlobal('navigator', { onLine: false });
    return reply(503)(request);
  });
  await outbox.add('POST', 'payments');
  expect([await outbox.flush(), seen.length]).toEqual([{ delivered: 0, pending: 1, parked: 0 }, 1]);
});

test.each(['stop', 'flush'])('onDelivered may call %s', async (method) => {
  answer(done);
  const { outbox } = outboxOn(memoryStore(), { onDelivered: () => outbox[method]() });
  await outbox.add('POST', 'payments');
  expect(await outbox.flush()).toEqual({ delivered: 1, pending: 0, parked: 0 });
});

test('a row whose id or lane was edited by hand stops nothing', async () => {
  const db = new Database(':memory:');
  const { outbox } = outboxOn(sqliteStore(db));
  answer(done);
  await outbox.add('POST', 'payments', { id: 'a', lane: 'lane' });
  await outbox.add('POST', 'payments');
  db.exec(`UPDATE surefetch_outbox SET id = 'a"b', lane = '\\' WHERE id = 'a'`);
  expect(await outbox.flush()).toEqual({ delivered: 2, pending: 0, parked: 0 });
});

test('a record that has lost its key is parked, and never sent without one', async () => {
  const store = memoryStore();
  const blankKey = (entry) => ({ ...entry, record: entry.record.replace(/"key":"[^"]+"/, '"key":""') });
  const add = async (owner, entry) => store.entries.add(owner, blankKey(await entry));
  const { outbox, parked } = outboxOn(withEntries(store, { add }));
  const seen = answer(done);
  await outbox.add('POST', 'payments');
  await outbox.flush();
  expect([parked, seen]).toMatchObject([[{ reason: 'unreadable' }], []]);
});

test('a token that a 401 echoes is not stored', async () => {
  const { outbox } = outboxOn(memoryStore(), {}, { auth: () => 'Bearer s3cret' });
  answer(reply(401, { detail: 'Bad token s3cret', token: 's3cret' }));
  const id = await outbox.add('POST', 'payments');
  await outbox.flush();
  const { problem } = await outbox.get(id);
  expect(problem.status).toBe(401);
  expect(JSON.stringify(problem)).not.toContain('s3cret');
});
