import { randomId } from '../../base/ids.js';
import type { Row, RunStatement, Statement } from './statement.js';

/** The part of a `pg` pool or client that the store uses. */
export interface PostgresQueryable {
  query(text: string, values?: unknown[]): Promise<{ rows: Row[] }>;
}

type Result = Row[] | { rows: Row[] };

/** The method by which each library's transaction runs SQL. */
interface Transaction {
  query?: unknown;
  /** postgres.js */
  unsafe?(text: string, values: unknown[]): PromiseLike<Row[]>;
  /** Kysely, which takes a `CompiledQuery`. Its plugins would rewrite the rows, and parse a record's JSON. */
  withoutPlugins?(): { executeQuery(query: object): PromiseLike<Result> };
  /** Drizzle, which takes an `SQLWrapper`. */
  execute?(query: object): PromiseLike<Result>;
}

type Execute = (text: string, values: unknown[]) => PromiseLike<Result>;

export function isQueryable(value: unknown): value is PostgresQueryable {
  return typeof (value as Transaction | undefined)?.query === 'function';
}

export function runOn(on: PostgresQueryable): RunStatement {
  return runBy((text, values) => on.query(text, values));
}

/** Runs statements in a transaction of pg, Kysely, Drizzle or postgres.js. `undefined` if it is none. */
export function runIn(transaction: unknown): RunStatement | undefined {
  if (isQueryable(transaction)) return runOn(transaction);
  const { unsafe, withoutPlugins, execute } = (transaction ?? {}) as Transaction;
  if (unsafe) return runBy((text, values) => unsafe.call(transaction, text, values).then(inLowerCase));
  if (withoutPlugins)
    return runBy((text, values) => withoutPlugins.call(transaction).executeQuery(forKysely(text, values)));
  if (execute) return runBy((text, values) => execute.call(transaction, forDrizzle(text, values)));
  return undefined;
}

function runBy(execute: Execute): RunStatement {
  return async ({ parts, values }: Statement) => {
    const text = parts.reduce((before, part, index) => `${before}$${index}${part}`);
    const result = await execute(text, [...values]);
    return Array.isArray(result) ? result : result.rows;
  };
}

/** postgres.js renames columns as its `transform` says. Ours are single words, so only their case can change. */
function inLowerCase(rows: Row[]): Row[] {
  return rows.map((row) =>
    Object.fromEntries(Object.entries(row).map(([name, value]) => [name.toLowerCase(), value])),
  );
}

// These are built by hand, so that neither library has to be imported.

function forKysely(sql: string, parameters: unknown[]): object {
  const query = { kind: 'RawNode', sqlFragments: [sql], parameters: [] };
  return { sql, parameters, query, queryId: { queryId: randomId() } };
}

function forDrizzle(sql: string, params: unknown[]): object {
  return { getSQL: () => ({ toQuery: () => ({ sql, params }) }) };
}
