import { randomUUID } from 'node:crypto';
import { copyFileSync, readFileSync } from 'node:fs';
import { sqliteStore } from 'surefetch/sqlite';
import { afterEach, beforeEach, describe, test, vi } from 'vitest';
import { openSqlite, restoreIndexedDb, sqliteFile } from './backends.js';
import { releasedFile } from './formats.js';
import { OPENED_AT, releaseCases } from './release-cases.js';

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'], now: OPENED_AT }));
afterEach(() => void vi.useRealTimers());

describe.each(Object.entries(releaseCases))('of release 0.2.0, %s', (_name, run) => {
  test('in SQLite', () => {
    const file = sqliteFile();
    copyFileSync(releasedFile('sqlite.db', '0.2.0'), file);
    return run(sqliteStore(openSqlite(file)), readFileSync(file, 'latin1'));
  });

  test('in IndexedDB', async () => {
    const json = readFileSync(releasedFile('indexeddb.json', '0.2.0'), 'utf8');
    await run(await restoreIndexedDb(randomUUID(), json), json);
  });
});
