import { createTables } from './schema.js';

/**
 * @typedef {object} Database
 * @property {(sql: string, params?: unknown[]) => Promise<{ rows: any[] }>} query
 * @property {<T>(work: (tx: Pick<Database, 'query'>) => Promise<T>) => Promise<T>} transaction
 * @property {() => Promise<void>} close
 */

/**
 * Opens PostgreSQL at `url`, or without one a new in-memory PGlite, with the API's tables in place.
 * @param {string} [url]
 * @returns {Promise<Database>}
 */
export async function openDatabase(url) {
  // Only the driver in use is loaded, which keeps a restart quick.
  const db = url
    ? (await import('./postgres.js')).openPostgres(url)
    : await (await import('./pglite.js')).openPglite();
  await createTables(db);
  return db;
}
