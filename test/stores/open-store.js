/** For child processes: the built store on a Postgres URL or a SQLite file. Only that driver is loaded. */
export async function openStore(location, { busyTimeout = 0 } = {}) {
  if (location.startsWith('postgres:')) {
    const [{ Pool }, { postgresStore }] = await Promise.all([import('pg'), import('surefetch/postgres')]);
    return postgresStore(new Pool({ connectionString: location }));
  }
  const [libsql, { sqliteStore }] = await Promise.all([import('libsql'), import('surefetch/sqlite')]);
  const db = new libsql.default(location);
  db.exec(`PRAGMA busy_timeout = ${busyTimeout}`);
  return sqliteStore(db);
}
