import { isBuiltin } from 'node:module';
import { sqliteStore } from 'surefetch/sqlite';
import { describe, expect, test } from 'vitest';
import { backends, openNodeSqlite } from './backends.js';
import { storeContract } from './contract.js';

describe.each(Object.entries(backends))('%s', (_name, backend) => {
  for (const { name, run } of storeContract) test(name, () => run({ expect, open: backend() }));
});

// Node 20 has no node:sqlite, so this runs in `npm run test:node-24`.
describe.runIf(isBuiltin('node:sqlite'))('node:sqlite that gives arrays of BigInts', () => {
  for (const { name, run } of storeContract) {
    test(name, () => {
      const db = openNodeSqlite(':memory:', { returnArrays: true, readBigInts: true });
      return run({ expect, open: () => sqliteStore(db) });
    });
  }
});
