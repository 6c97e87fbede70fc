import { membersOf } from '../../base/json.js';
import { endedTooSoon, type Row, type Run, type Statement, sql } from './statement.js';

/** The part of a `pg` pool or client that the store uses. */
export interface PostgresQueryable {
  query(text: string, values?: unknown[]): Promise<{ rows: Row[] }>;
}

export interface PostgresPool extends PostgresQueryable {
  readonly idleCount?: number;
  readonly totalCount?: number;
  readonly options?: { max?: number | undefined };
}

export interface Connection {
  /** Runs one statement on the pool. */
  run: Run;
  /**
   * Writes in the transaction that is open on `client` now. The statement may come after that has ended,
   * so it must write only `WHERE ${stillOpen}`.
   */
  enlist(client: PostgresQueryable, write: (stillOpen: Statement) => Promise<Statement>): Promise<void>;
}

/** A serialisation failure and a deadlock. Either was rolled back whole, while a rival got through. */
const LOST_RACE = ['40001', '40P01'];
const MAX_TRIES = 50;

/**
 * Rivals take turns, under a lock whose number is ours by convention, and a latecomer stops at the first
 * table. With `IF NOT EXISTS` it would go on to the indexes, and wait for every writer of that table.
 */
function createOnce(schema: string): string {
  return `DO $once$ BEGIN
    PERFORM pg_advisory_xact_lock(7837433824);
    ${schema}
    EXCEPTION WHEN duplicate_table THEN NULL;
  END $once$`;
}

/** Runs statements on `table`, which it first makes with `schema` if need be. */
export function connect(pool: PostgresPool, table: string, schema: string): Connection {
  let ready: Promise<unknown> | undefined;

  // Asking first means that a role which may not create tables can use those that a migration made.
  const exists = sql`to_regclass(${table}) IS NOT NULL`;

  async function create(): Promise<void> {
    if ((await query(pool, sql`SELECT 1 WHERE ${exists}`)).length === 0) await pool.query(createOnce(schema));
  }

  function prepare(): Promise<unknown> {
    ready ??= untilWon(create).catch((error) => {
      ready = undefined;
      throw error;
    });
    return ready;
  }

  async function prepareFor(client: PostgresQueryable): Promise<unknown> {
    // If the application's transactions hold every connection, waiting for another would never end.
    const exhausted = pool.idleCount === 0 && (pool.totalCount ?? 0) >= (pool.options?.max ?? Infinity);
    if (!exhausted) return prepare();
    // Under a search_path of the transaction's own, the tables would be made where no worker looks.
    const changed = sql`SELECT 1 FROM pg_settings WHERE name = 'search_path' AND setting <> reset_val`;
    if ((await query(client, changed)).length === 0) return client.query(createOnce(schema));
    throw new Error(
      `The entry was not added, as ${table} is not on this transaction's search_path. Put its schema there, and make the table first: await outbox.list({ limit: 0 }).`,
    );
  }

  return {
    async run(statement) {
      await prepare();
      return untilWon(() => query(pool, statement));
    },
    async enlist(client, write) {
      const [began] = await query(client, sql`SELECT pg_current_xact_id()::text AS id, ${exists} AS ready`);
      if (!began?.ready) await prepareFor(client);
      const stillOpen = sql`pg_current_xact_id()::text = ${began?.id}`;
      const rows = await query(
        client,
        sql`WITH written AS (${await write(stillOpen)}) SELECT 1 WHERE ${stillOpen}`,
      );
      if (rows.length === 0) endedTooSoon();
    },
  };
}

async function query(on: PostgresQueryable, { parts, values }: Statement): Promise<Row[]> {
  const text = parts.reduce((before, part, index) => `${before}$${index}${part}`);
  return (await on.query(text, [...values])).rows;
}

async function untilWon<T>(work: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (tries >= MAX_TRIES || !LOST_RACE.includes(`${membersOf(error).code}`)) throw error;
      await new Promise((resolve) => setTimeout(resolve, Math.random() * tries * 5));
    }
  }
}
