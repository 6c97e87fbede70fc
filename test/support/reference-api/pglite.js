import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, stat, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';

const cacheFolder = new URL('../../../node_modules/.cache/reference-api/', import.meta.url);

/**
 * Opens the database in `folder`, or an empty one in memory.
 * @param {string} [folder]
 * @returns {Promise<import('./database.js').Database>}
 */
export async function openPglite(folder) {
  const isMade = folder && existsSync(join(folder, 'PG_VERSION'));
  const pglite = await (isMade ? PGlite.create(folder) : createEmpty(folder));
  return {
    query: (sql, params) => pglite.query(sql, params),
    transaction: (work) => pglite.transaction(work),
    close: () => pglite.close(),
  };
}

/** Most of a first start is `initdb`, so its result is cached on disk. */
async function createEmpty(dataDir) {
  if (dataDir) await mkdir(dataDir, { recursive: true });
  // Named after the installed PGlite, since another version may not read it.
  const { mtimeMs } = await stat(createRequire(import.meta.url).resolve('@electric-sql/pglite'));
  const cacheFile = new URL(`empty-${Math.trunc(mtimeMs)}.tar`, cacheFolder);
  // Without a cache the start is only slower, so failures to read or write it are ignored.
  const cached = await readFile(cacheFile).catch(() => undefined);
  const pglite = await PGlite.create({ dataDir, loadDataDir: cached && new Blob([cached]) });
  if (!cached) await saveCache(pglite, cacheFile).catch(() => {});
  return pglite;
}

async function saveCache(pglite, file) {
  const dump = await pglite.dumpDataDir('none');
  // Renamed into place, so that a process starting meanwhile never reads half of it.
  const draft = new URL(`${randomUUID()}.tmp`, cacheFolder);
  await mkdir(cacheFolder, { recursive: true });
  await writeFile(draft, Buffer.from(await dump.arrayBuffer()));
  await rename(draft, file);
}
