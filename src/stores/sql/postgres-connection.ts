import { membersOf } from '../../json.js';
import { type Row, type Statement, sql } from './statement.js';

/** The part of a `pg` pool or client that the store uses. */
export interface PostgresQueryable {
  query(text: string, values?: unknown[]): Promise<{ rows: Row[] }>;
}

export interface PostgresPool extends PostgresQueryable {
  readonly idleCount?: number;
  readonly totalCount?: number;
  readonly options?: { max?: number | undefined };
}

/** Runs one statement on the pool, or else in the application's own transaction. */
export type RunOn = (statement: Statement, transaction?: PostgresQueryable) => Promise<Row[]>;

/** A serialisation failure, a deadlock, and two entries taking one lane's front. Each was rolled back whole. */
const LOST_RACE = ['40001', '40P01', '23505'];
const MAX_TRIES = 20;

/** `IF NOT EXISTS` alone lets two sessions race. The number is ours by convention only. */
const LOCK_SCHEMA = 'SELECT pg_advisory_xact_lock(7837433824);';

/** Runs statements on `table`, which it first makes with `schema` if need be. */
export function connect(pool: PostgresPool, table: string, schema: string): RunOn {
  let ready: Promise<unknown> | undefined;

  // Asking first means that a role which may not create tables can use those that a migration made.
  const exists = async (on: PostgresQueryable): Promise<boolean> =>
    (await query(on, sql`SELECT 1 WHERE to_regclass(${table}) IS NOT NULL`)).length > 0;

  function prepare(): Promise<unknown> {
    ready ??= untilWon(async () => (await exists(pool)) || pool.query(LOCK_SCHEMA + schema)).catch(
      (error) => {
        ready = undefined;
        throw error;
      },
    );
    return ready;
  }

  let seen = false;
  async function prepareFor(transaction: PostgresQueryable): Promise<void> {
    if (seen || (await exists(transaction))) return;
    // If the application's transactions hold every connection, waiting for another would never end.
    const exhausted = pool.idleCount === 0 && (pool.totalCount ?? 0) >= (pool.options?.max ?? Infinity);
    await (exhausted ? transaction.query(LOCK_SCHEMA + schema) : prepare());
  }

  return async (statement, transaction) => {
    if (transaction) {
      await prepareFor(transaction);
      return query(transaction, statement);
    }
    await prepare();
    seen = true;
    return untilWon(() => query(pool, statement));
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
