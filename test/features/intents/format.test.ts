import { readFileSync } from 'node:fs';
import { memoryStore } from 'surefetch';
import { sqliteStore } from 'surefetch/sqlite';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, networkError, reply, useMockApi } from '../../support/mock-api.js';
import { connect, created, keysOf, openSqlite, PAY, STORAGES, temporaryFile } from '../keys/fixtures.js';

const { answer } = useMockApi();

const OWNER = '["https://api.test/v1",""]';

const form = new FormData();
form.append('note', 'Zoë\n');
form.append('file', new File(['scan'], 'a.pdf', { type: 'application/pdf' }));

// Users' stores hold these values. If one changes, an upgrade loses their pending intents or turns them
// into conflicts: write a new format version, and go on reading this one.
describe('format version 1', () => {
  test.each([
    ['JSON', { json: { amount: 5, to: 'Zoë' } }, 'd4eddf63-630b-541c-a8df-ccacbc5ba5de'],
    ['no body, and a query', { query: { a: 'b c' } }, '230ad665-3fb9-5b15-b602-ff7798a3297a'],
    [
      'a bare key in another header',
      { idempotency: { header: 'X-Key', format: 'bare' } },
      'a53e4437-1d1b-576d-ae41-2bbcd7d1d38f',
    ],
    ['a key in a field', { json: {}, idempotency: { field: 'key' } }, 'd6f5adfa-2145-57f4-83d8-f9b830f671e7'],
    ['a reserved id', { idempotency: { reserve: 'slots' } }, '2168ce26-3ad5-5732-b5c9-62b9f66791ba'],
    [
      'more than one slice of bytes',
      { body: new Uint8Array(2 ** 20).fill(7) },
      'f6fec15e-c3b7-56a3-8a75-b4bba61eb8cd',
    ],
    ['a form', { body: form }, 'f2a19b77-0db5-590d-a8f6-e12c8c7fa365'],
  ])('has a fixed record for %s', async (_, options, fingerprint) => {
    answer(reply(201, {}, { location: '/v1/slots/1' }));
    const store = memoryStore();
    const result = await connect({ store }).request('POST', 'payments', { ...options, intent: 'pay' });
    expect(await store.intents.list(OWNER)).toEqual([
      {
        version: 1,
        name: 'pay',
        key: result.idempotencyKey,
        fingerprint,
        state: 'done',
        uses: 1,
        createdAt: expect.any(Number),
      },
    ]);
  });

  test.each([
    [{ baseUrl: 'https://u:p@API.test:443/v1/?token=a#b' }, OWNER],
    [{ baseUrl: new URL('http://api.test:8080'), scope: 'a"ë' }, '["http://api.test:8080","a\\"ë"]'],
    [{ baseUrl: undefined }, '["",""]'],
  ])('has a fixed owner for %j', async (options, owner) => {
    const store = memoryStore();
    const record = {
      version: 1,
      name: 'pay',
      key: 'k',
      fingerprint: 'f',
      state: 'pending',
      uses: 1,
      createdAt: 5,
    };
    await store.intents.swap(owner, 'pay', undefined, record);
    expect(await connect({ store, ...options }).intents.list()).toEqual([
      { name: 'pay', key: 'k', state: 'pending', createdAt: 5 },
    ]);
  });

  test('is read from a SQLite file that an earlier release left', async () => {
    const seen = answer(created);
    const db = openSqlite(':memory:');
    db.exec(`
      CREATE TABLE surefetch_intents (
        owner TEXT NOT NULL, name TEXT NOT NULL, version INTEGER NOT NULL, key TEXT NOT NULL,
        fingerprint TEXT NOT NULL, state TEXT NOT NULL, uses INTEGER NOT NULL, created_at INTEGER NOT NULL,
        PRIMARY KEY (owner, name));
      INSERT INTO surefetch_intents VALUES
        ('["https://api.test/v1",""]', 'pay', 1, 'old-key', 'd4eddf63-630b-541c-a8df-ccacbc5ba5de', 'pending', 1, 1700000000000)`);
    const api = connect({ store: sqliteStore(db), idempotency: { retention: Infinity } });
    await api.post('payments', { json: { amount: 5, to: 'Zoë' }, intent: 'pay' });
    expect(keysOf(seen)).toEqual(['"old-key"']);
  });
});

test.each(STORAGES)('a record of a newer format in %s is refused, and never dropped', async (_, storage) => {
  const seen = answer(created);
  const store = storage()();
  const record = {
    version: 2,
    name: 'pay',
    key: 'k',
    fingerprint: 'f',
    state: 'done',
    uses: 1,
    createdAt: 5,
  };
  await store.intents.swap(OWNER, 'pay', undefined, record);
  const api = connect({ store });

  const error = await failureOf(api.post('payments', PAY));
  expect(error).toMatchObject({
    reason: 'store',
    outcome: 'unknown',
    message: expect.stringContaining('Upgrade'),
  });
  for (const use of [api.intents.list, api.intents.get, api.intents.forget]) {
    await expect(use('pay')).rejects.toThrow('format version 2');
  }
  expect(await api.intents.prune({ olderThan: 0 })).toBe(0);
  expect([seen, await store.intents.get(OWNER, 'pay')]).toEqual([[], record]);
});

test('no body, header, query value or credential reaches the file', async () => {
  answer(networkError, reply(201, { card: 'SECRET' }, { location: '/v1/slots/1?token=SECRET&q=SECRET' }));
  const file = temporaryFile('intents.db');
  const api = connect({
    baseUrl: `${BASE_URL.replace('//', '//SECRET:SECRET@')}?token=SECRET`,
    store: sqliteStore(openSqlite(file)),
    headers: { 'x-api-key': 'SECRET' },
    auth: () => 'Bearer SECRET',
  });
  const request = { json: { card: 'SECRET' }, query: { q: 'SECRET' } };
  await api.post('cards/SECRET', { ...request, intent: 'plain-intent' });
  await api.post('payments', { ...request, intent: 'reserved-intent', idempotency: { reserve: 'slots' } });

  const stored = readFileSync(file, 'latin1');
  expect(stored).toContain('plain-intent');
  expect(stored).toContain('reserved-intent');
  expect(stored.includes('SECRET')).toBe(false);
});
