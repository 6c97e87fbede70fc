import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startPostgres } from '../../support/services.js';
import { runJob } from '../processes.js';

export const NODE_JOBS = new URL('node.js', import.meta.url);
const CHROMIUM_JOBS = new URL('chromium.js', import.meta.url);

/**
 * Calls `measure` for each kind of store and joins its rows. It gets a new, empty place for each size, and
 * `run(name, input)`, which runs one of workloads.js on those places, in a new process or a browser.
 */
export async function onEachStore(sizes, measure, kinds = ['memory', 'SQLite', 'Postgres', 'IndexedDB']) {
  const folder = mkdtempSync(join(tmpdir(), 'surefetch-bench-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const postgres = await startPostgres();
  const locate = {
    memory: () => '',
    SQLite: (index) => join(folder, `${index}.db`),
    Postgres: () => postgres.createDatabase(),
    IndexedDB: (index) => `bench-${index}`,
  };
  const rows = [];
  try {
    for (const kind of kinds) {
      const places = await Promise.all(
        sizes.map(async (size, index) => ({ kind, size, at: await locate[kind](index) })),
      );
      const jobs = kind === 'IndexedDB' ? CHROMIUM_JOBS : NODE_JOBS;
      const run = (name, input) => runJob(jobs, 'runWorkload', { name, places, input, folder });
      rows.push(...(await measure({ kind, places, run })));
    }
    return rows;
  } finally {
    await postgres.stop();
  }
}
