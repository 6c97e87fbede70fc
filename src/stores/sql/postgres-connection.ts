import { startTimer } from '../../base/limits.js';
import { type PostgresQueryable, runOn } from './postgres-driver.js';
import { hasCode, retryingRaces } from './postgres-errors.js';
import { endedTooSoon, type Row, type RunStatement, type Statement, sql } from './statement.js';

export interface PostgresPool extends PostgresQueryable {
  on?(event: 'error', listener: (error: Error) => void): unknown;
}

export interface Connection {
  /** Creates the table or index unless it exists. */
  prepare(): Promise<unknown>;
  /** Runs one statement on the pool. */
  run: RunStatement;
  /**
   * Returns a function that runs statements in the transaction that is open on `inside` now. That transaction may
   * end first. So a statement must write, and return a row, only `WHERE ${stillOpen}`.
   */
  enlist(inside: RunStatement): Promise<(write: (stillOpen: Statement) => Statement) => Promise<Row[]>>;
}

const NOT_ALLOWED = /^42501$/;

/** How long a transaction waits for the pool to make the tables. */
const PATIENCE_MS = 500;

/**
 * One transaction, so a process that is killed leaves all or nothing. Rivals take turns, under a lock whose
 * number is ours by convention, and a latecomer stops at the first table. With `IF NOT EXISTS` it would go
 * on to the indexes, and wait for every writer of that table.
 */
function createOnce(schema: string): Statement {
  const text = `DO $once$ BEGIN
    PERFORM pg_advisory_xact_lock(7837433824);
    ${schema}
    EXCEPTION WHEN duplicate_table THEN NULL;
  END $once$`;
  return { parts: [text], values: [] };
}

/** Runs statements that need the table or index `name`, and first creates it with `schema` if it is missing. */
export function connect(pool: PostgresPool, name: string, schema: string): Connection {
  const query = runOn(pool);
  let ready: Promise<unknown> | undefined;

  // Asking first means that a role which may not create tables can use those that a migration made.
  const exists = sql`to_regclass(${name}) IS NOT NULL`;

  async function create(on: RunStatement): Promise<void> {
    try {
      if ((await on(sql`SELECT 1 WHERE ${exists}`)).length === 0) await on(createOnce(schema));
    } catch (cause) {
      if (!hasCode(cause, NOT_ALLOWED)) throw cause;
      throw new Error(
        `${name} is missing, and this role may not create it (${(cause as Error).message}). Run the migration in surefetch's docs/reference/stores.md, or postgresStore(pool).migrate() as a role that may.`,
        { cause },
      );
    }
  }

  function prepare(): Promise<unknown> {
    ready ??= retryingRaces(() => create(query)).catch((error) => {
      ready = undefined;
      throw error;
    });
    return ready;
  }

  /** The pool, or a pooler behind it, may have no free connection until this transaction ends. */
  async function prepareFor(inside: RunStatement): Promise<void> {
    let stopTimer!: () => void;
    const late = new Promise<'late'>(
      (resolve) => (stopTimer = startTimer(PATIENCE_MS, () => resolve('late'))),
    );
    if ((await Promise.race([prepare(), late]).finally(stopTimer)) !== 'late') return;
    // Under a search_path of the transaction's own, the tables would be made where no worker looks.
    const changed = sql`SELECT 1 FROM pg_settings WHERE name = 'search_path' AND setting <> reset_val`;
    if ((await inside(changed)).length === 0) return create(inside);
    throw new Error(
      `The entry was not added, as ${name} is not on this transaction's search_path. Put its schema there, and make the table first: await store.migrate().`,
    );
  }

  return {
    prepare,
    async run(statement) {
      await prepare();
      return retryingRaces(() => query(statement));
    },
    async enlist(inside) {
      const [began] = await inside(sql`SELECT pg_current_xact_id()::text AS id, ${exists} AS ready`);
      if (!began?.ready) await prepareFor(inside);
      return async (write) => {
        const rows = await inside(write(sql`pg_current_xact_id()::text = ${began?.id}`));
        return rows.length > 0 ? rows : endedTooSoon();
      };
    },
  };
}
