import { createTables } from './schema.js';

/**
 * @typedef {object} Database
 * @property {(sql: string, params?: unknown[]) => Promise<{ rows: any[] }>} query
 * @property {<T>(work: (tx: Pick<Database, 'query'>) => Promise<T>) => Promise<T>} transaction
 * @property {() => Promise<void>} close
 */

/**
 * Opens PostgreSQL at `url`, or without one a PGlite, with the API's tables in place.
 * @param {string} [url]
 * @param {string} [folder] Where PGlite keeps its files. Without one it is new, and in memory.
 * @returns {Promise<Database>}
 */
export async function openDatabase(url, folder) {
  // Only the driver in use is loaded, which keeps a restart quick.
  const db = url
    ? (await import('./postgres.js')).openPostgres(url)
    : await (await import('./pglite.js')).openPglite(folder);
  await createTables(db);
  return db;
}
