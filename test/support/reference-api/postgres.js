import pg from 'pg';

// Counts and sequence values come back as numbers, as on PGlite, so one assertion fits both.
const types = {
  getTypeParser: (oid, format) =>
    oid === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(oid, format),
};

/**
 * Opens a pool on a PostgreSQL server.
 * @returns {import('./database.js').Database}
 */
export function openPostgres(connectionString) {
  const pool = new pg.Pool({ connectionString, types, max: 20 });
  // A lost connection fails the query that uses it. Unheard, its event would end the process too.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));

  return {
    query: (sql, params) => pool.query(sql, params),
    async transaction(work) {
      const client = await pool.connect();
      try {
        await client.query('begin');
        const result = await work(client);
        await client.query('commit');
        client.release();
        return result;
      } catch (error) {
        // Closing the connection rolls back, even when it is too broken to take a ROLLBACK.
        client.release(true);
        throw error;
      }
    },
    close: () => pool.end(),
  };
}
