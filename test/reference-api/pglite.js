import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, stat, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { PGlite } from '@electric-sql/pglite';

const cacheFolder = new URL('../../node_modules/.cache/reference-api/', import.meta.url);

/**
 * Opens an empty in-memory database. Most of a first start is `initdb`, so its result is cached on disk.
 * @returns {Promise<import('./database.js').Database>}
 */
export async function openPglite() {
  // Named after the installed PGlite, since another version may not read it.
  const { mtimeMs } = await stat(createRequire(import.meta.url).resolve('@electric-sql/pglite'));
  const cacheFile = new URL(`empty-${Math.trunc(mtimeMs)}.tar`, cacheFolder);
  // Without a cache the start is only slower, so failures to read or write it are ignored.
  const cached = await readFile(cacheFile).catch(() => undefined);
  const pglite = await PGlite.create(cached ? { loadDataDir: new Blob([cached]) } : {});
  if (!cached) await saveCache(pglite, cacheFile).catch(() => {});

  return {
    query: (sql, params) => pglite.query(sql, params),
    transaction: (work) => pglite.transaction(work),
    close: () => pglite.close(),
  };
}

async function saveCache(pglite, file) {
  const dump = await pglite.dumpDataDir('none');
  // Renamed into place, so that a process starting meanwhile never reads half of it.
  const draft = new URL(`${randomUUID()}.tmp`, cacheFolder);
  await mkdir(cacheFolder, { recursive: true });
  await writeFile(draft, Buffer.from(await dump.arrayBuffer()));
  await rename(draft, file);
}
