import pg from 'pg';
import { postgresStore } from 'surefetch/postgres';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { startPostgres } from '../support/services.js';

/** A pool that ends with the test. */
export function openPool(connectionString: string, config: pg.PoolConfig = {}) {
  const pool = new pg.Pool({ connectionString, ...config });
  // `end` resolves before the sockets have closed, so the server's shutdown may still reach one.
  pool.on('error', () => {});
  onTestFinished(() => pool.end());
  return pool;
}

/** The pool settings for a database whose transactions default to `level`. */
export function isolatedAs(level: string): pg.PoolConfig {
  return { options: `-c default_transaction_isolation=${level.replace(' ', '\\ ')}` };
}

export const ISOLATION_LEVELS = ['read committed', 'repeatable read', 'serializable'];

/** Runs a PostgreSQL server for the test file. */
export function usePostgres() {
  let server: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.stop());

  return {
    createDatabase: () => server.createDatabase(),
    async backend(config?: pg.PoolConfig) {
      const url = await server.createDatabase();
      return () => postgresStore(openPool(url, config));
    },
  };
}

/** Takes a connection and runs BEGIN on it. */
export async function begin(pool: pg.Pool) {
  const client = await pool.connect();
  let open = true;
  onTestFinished(() => void (open && client.release(true)));
  await client.query('BEGIN');
  const end = (command: string) => async () => {
    await client.query(command);
    open = false;
    client.release();
  };
  return { client, commit: end('COMMIT'), rollBack: end('ROLLBACK') };
}
