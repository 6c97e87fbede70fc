import { randomUUID } from 'node:crypto';
import { copyFileSync, readFileSync } from 'node:fs';
import { sqliteStore } from 'surefetch/sqlite';
import { afterEach, beforeEach, describe, test, vi } from 'vitest';
import { openSqlite, restoreIndexedDb, sqliteFile } from './backends.js';
import { releasedFile } from './formats.js';
import { releaseCases } from './release-cases.js';

afterEach(() => void vi.useRealTimers());

describe.each(releaseCases)('of release $release, $name', ({ release, run, openedAt }) => {
  beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'], now: openedAt }));

  test('in SQLite', () => {
    const file = sqliteFile();
    copyFileSync(releasedFile('sqlite.db', release), file);
    return run(sqliteStore(openSqlite(file)), readFileSync(file, 'latin1'));
  });

  test('in IndexedDB', async () => {
    const json = readFileSync(releasedFile('indexeddb.json', release), 'utf8');
    await run(await restoreIndexedDb(randomUUID(), json), json);
  });
});
