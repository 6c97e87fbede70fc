import { memoryStore, type Store } from 'surefetch';
import { upload } from 'surefetch/streams';
import { describe, expect, test, vi } from 'vitest';
import { queueOf } from '../../stores/samples.js';
import {
  cutAfter,
  type Front,
  loseResponse,
  moveAway,
  on,
  pass,
  refuse,
  startTus,
  throwing,
} from '../streams/tus-server.js';
import { outboxOn, withEntries } from './setup.js';

// What a resumable entry stores between claims, against the real tus server.

const FILE = { id: 'file', body: new Uint8Array(1000), resumable: { chunkSize: 600 } };

async function setUp(front?: Front, hook?, options = {}, client = {}) {
  const tus = await startTus(front, hook);
  const store = memoryStore();
  const open = (on: Store = store) => outboxOn(on, { upload, ...options }, { baseUrl: tus.url, ...client });
  const add = vi.spyOn(store.entries, 'add');
  const first = open();
  await first.outbox.add('POST', 'files', FILE);
  const queue = queueOf(store, add.mock.calls[0][0]);
  const storedEntry = () => queue.get('file');
  const storedUpload = async () => JSON.parse((await storedEntry()).record).resumable;
  return { tus, store, queue, open, storedEntry, storedUpload, ...first };
}

test('goes straight to onDelivered once its upload is finished', async () => {
  const onDelivered = vi.fn(() => {
    if (onDelivered.mock.calls.length <= 3) throw new Error('The database is down.');
  });
  const { tus, outbox } = await setUp(pass, moveAway, { onDelivered });
  for (const _flush of [1, 2, 3]) await outbox.flush({ now: true });
  expect(await outbox.list()).toMatchObject([{ state: 'pending', outcome: 'applied' }]);
  await outbox.flush({ now: true });
  expect([tus.methods(), await outbox.list()]).toEqual(['POST PATCH PATCH', []]);
  expect(new Set(onDelivered.mock.calls.map(([{ data }]: never[]) => data.url)).size).toBe(1);
});

test('that is finished and then parked is delivered by retry, with no request', async () => {
  const onDelivered = vi.fn().mockRejectedValueOnce(new Error('The database is down.'));
  const { tus, outbox, parked } = await setUp(pass, moveAway, { onDelivered, maxAttempts: 1 });
  await outbox.flush();
  expect(parked).toMatchObject([{ reason: 'exhausted', outcome: 'applied' }]);
  await outbox.retry('file');
  await outbox.flush();
  expect([tus.methods(), await outbox.list()]).toEqual(['POST PATCH PATCH', []]);
});

test('that is stopped during its last chunk is in doubt, and is not started again', async () => {
  const stop: Front = ({ forward }) =>
    forward()
      .then(() => outbox.stop())
      .then(() => undefined);
  const { tus, outbox, open } = await setUp(on('PATCH', pass, stop), moveAway);
  await outbox.flush();
  expect(await outbox.list()).toMatchObject([{ state: 'pending', outcome: 'unknown' }]);
  const next = open();
  await next.outbox.flush({ now: true });
  expect([next.parked[0].reason, tus.finishes.length]).toEqual(['unconfirmed', 1]);
});

test('that replaces one which was discarded in doubt is started again only with force', async () => {
  const { tus, outbox, parked } = await setUp(on('PATCH', pass, loseResponse), moveAway);
  for (const _round of [1, 2]) {
    await outbox.discard('file');
    await outbox.add('POST', 'files', { ...FILE, intent: 'scan' });
    await outbox.flush();
  }
  expect(parked).toMatchObject([{ reason: 'unconfirmed', outcome: 'unknown' }]);
  expect(tus.finishes).toHaveLength(1);
  await outbox.retry('file', { force: true });
  expect([(await outbox.flush()).delivered, tus.finishes.length]).toEqual([1, 2]);
});

test('stores its mark before the last chunk, and that it is finished before onDelivered', async () => {
  const marks = [];
  const note = async () => void marks.push((await storedUpload()).lastChunk);
  const noting: Front = ({ forward }) => note().then(() => forward());
  const { outbox, storedUpload } = await setUp(on('PATCH', noting, noting), undefined, { onDelivered: note });
  await outbox.flush();
  expect(marks).toEqual(['not-applied', 'unknown', 'applied']);
});

test.each([
  ['its first chunk', 1, { delivered: 1, parked: [] }],
  ['its last chunk', 2, { delivered: 0, parked: [['unconfirmed', 'unknown']] }],
])('whose worker died after %s, and which is then gone, is finished once', async (_, chunks, expected) => {
  let isDead = false;
  const { tus, store, queue, open, storedEntry, storedUpload } = await setUp(undefined, moveAway);
  const die: Front = (arrival) => {
    isDead = true;
    return loseResponse(arrival);
  };
  tus.front = on('PATCH', ...Array(chunks - 1).fill(pass), die);
  const update = (...args: Parameters<Store['entries']['update']>) =>
    isDead ? Promise.reject(new Error('The process is dead.')) : store.entries.update(...args);
  await open(withEntries(store, { update }))
    .outbox.flush()
    .catch(() => {});
  await tus.forget((await storedUpload()).url).catch(() => {});
  const claimed = await storedEntry();
  await queue.update('file', claimed.token, { ...claimed, body: undefined });

  const { outbox, delivered, parked } = open();
  await outbox.flush();
  expect({
    delivered: delivered.length,
    parked: parked.map(({ reason, outcome }) => [reason, outcome]),
  }).toEqual(expected);
  expect(tus.finishes).toHaveLength(1);
});

test('names itself to observers in each request', async () => {
  const onAttempt = vi.fn();
  await (await setUp(pass, undefined, {}, { onAttempt })).outbox.flush();
  expect(onAttempt.mock.calls.map(([{ entryId, scope }]) => `${scope} ${entryId}`)).toEqual(
    Array(3).fill('acme file'),
  );
});

test('sends no last chunk if its mark cannot be stored', async () => {
  const { tus, store, open } = await setUp();
  const update: Store['entries']['update'] = (...args) =>
    JSON.stringify(args).includes('unknown')
      ? Promise.reject(new Error('Disk full.'))
      : store.entries.update(...args);
  await open(withEntries(store, { update }))
    .outbox.flush()
    .catch(() => {});
  expect(tus.chunks()).toEqual([600]);
});

test('that its finishing hook rejected is parked again by retry, and started again by force', async () => {
  const { tus, outbox, parked, delivered } = await setUp(pass, throwing(422));
  await outbox.flush();
  tus.hook = undefined;
  await outbox.retry('file');
  await outbox.flush();
  expect(parked.map(({ reason, error }) => [reason, error.name, error.status])).toEqual(
    Array(2).fill(['rejected', 'ProblemError', 422]),
  );
  expect(await outbox.get('file')).toMatchObject({
    outcome: 'unknown',
    lastError: { status: 422 },
    problem: { body: 'The scan failed.' },
  });
  await outbox.retry('file', { force: true });
  await outbox.flush();
  expect(tus.methods()).toBe('POST PATCH PATCH HEAD HEAD POST PATCH PATCH');
  expect([delivered.length, tus.chunks()]).toEqual([1, [600, 400, 600, 400]]);
});

test('remembers a rejection of its last chunk while the server cannot be asked', async () => {
  const { tus, outbox, parked } = await setUp(on('HEAD', refuse(503)), throwing(409));
  await outbox.flush();
  expect(await outbox.list()).toMatchObject([{ state: 'pending' }]);
  await outbox.flush({ now: true });
  expect([parked[0].error.status, tus.finishes.length]).toEqual([409, 1]);
});

test.each(['POST', 'PATCH', 'HEAD'])(
  'stays pending when its %s gets a 403 for a stale token',
  async (method) => {
    const client = { auth: () => 'Bearer old', refreshWhen: ({ status }) => status === 403 };
    const { tus, outbox, delivered } = await setUp(on('PATCH', cutAfter(100)), undefined, {}, client);
    if (method === 'HEAD') await outbox.flush();
    tus.front = (arrival) => (arrival.request.method === method ? refuse(403) : pass)(arrival);
    await outbox.flush({ now: true });
    const [entry] = await outbox.list();
    expect(entry).toMatchObject({ state: 'pending', outcome: 'not-applied', lastError: { status: 403 } });
    expect(entry.lastError.message).not.toMatch(/attempt.*attempt/);
    tus.front = pass;
    await outbox.flush({ now: true });
    expect([delivered.length, tus.finishes.length]).toEqual([1, 1]);
    if (method !== 'POST') expect(tus.methods().match(/POST/g)).toHaveLength(1);
  },
);

describe('that 0.3.0 stored in mid-upload, with a URL and no mark', () => {
  async function storeAsBefore(front: Front, hook?) {
    const stage = await setUp(front, hook);
    await stage.outbox.flush();
    const entry = await stage.storedEntry();
    const record = JSON.parse(entry.record);
    const { url } = record.resumable;
    await stage.queue.update(entry.id, entry.token, {
      ...entry,
      body: undefined,
      record: JSON.stringify({ ...record, resumable: { url } }),
    });
    return { ...stage, url };
  }

  test('starts again if it is gone and was never in doubt', async () => {
    const { tus, outbox, delivered, url } = await storeAsBefore(on('PATCH', cutAfter(100)));
    await tus.forget(url);
    await outbox.flush({ now: true });
    expect([delivered.length, tus.finishes.length]).toEqual([1, 1]);
  });

  test.each([
    ['resumes', cutAfter(100), 1],
    ['is parked if it is gone', loseResponse, 0],
  ])('and in doubt %s', async (_, fault, deliveries) => {
    const { tus, outbox, delivered, parked } = await storeAsBefore(on('PATCH', pass, fault), moveAway);
    await outbox.flush({ now: true });
    expect([delivered.length, parked.length, tus.finishes.length]).toEqual([deliveries, 1 - deliveries, 1]);
  });

  test('is not delivered by a retry if its finishing hook had rejected it', async () => {
    const { outbox, delivered } = await storeAsBefore(pass, throwing(422));
    await outbox.retry('file');
    await outbox.flush();
    expect([delivered, (await outbox.get('file')).lastError.status]).toEqual([[], 422]);
  });
});
