import { drizzle } from 'drizzle-orm/node-postgres';
import { drizzle as drizzleOnPostgresJs } from 'drizzle-orm/postgres-js';
import { CamelCasePlugin, Kysely, ParseJSONResultsPlugin, PostgresDialect } from 'kysely';
import postgresJs from 'postgres';
import { postgresStore } from 'surefetch/postgres';
import { describe, expect, onTestFinished, test } from 'vitest';
import { outboxOn, workerOn } from '../../features/outbox/setup.js';
import { begin, openPool, usePostgres } from '../../stores/postgres-backend.js';
import { reply, useMockApi } from '../../support/mock-api.js';
import { startPgBouncer } from '../../support/services.js';

const postgres = usePostgres();
const { answer } = useMockApi();

function openPostgresJs(url: string, options = {}) {
  const sql = postgresJs(url, { prepare: false, ...options });
  onTestFinished(() => sql.end());
  return sql;
}

/** Each gives the library's own handle, and its way to run work in a transaction. */
const libraries = {
  pg(url: string) {
    const pool = openPool(url);
    async function transact(work) {
      const { client, commit, rollBack } = await begin(pool);
      await work(client).then(commit, (error) => rollBack().then(() => Promise.reject(error)));
    }
    return { transact };
  },
  Kysely(url: string) {
    const db = new Kysely({
      dialect: new PostgresDialect({ pool: openPool(url) }),
      plugins: [new CamelCasePlugin(), new ParseJSONResultsPlugin()],
    });
    return { db, transact: (work) => db.transaction().execute(work) };
  },
  'Drizzle on pg'(url: string) {
    const db = drizzle(openPool(url));
    return { db, transact: (work) => db.transaction(work) };
  },
  'Drizzle on postgres.js'(url: string) {
    const db = drizzleOnPostgresJs(openPostgresJs(url));
    return { db, transact: (work) => db.transaction(work) };
  },
  'postgres.js'(url: string) {
    const db = openPostgresJs(url, { transform: postgresJs.camel });
    return { db, transact: (work) => db.begin(work) };
  },
  'postgres.js in Pascal case'(url: string) {
    const db = openPostgresJs(url, { transform: postgresJs.pascal });
    return { db, transact: (work) => db.begin(work) };
  },
};

const routes = {
  directly: () => postgres.createDatabase(),
  // With one connection, the transaction has the only one, also for the first add.
  async 'behind PgBouncer'() {
    const { url, stop } = await startPgBouncer(await postgres.createDatabase(), 1);
    onTestFinished(stop);
    return url;
  },
};

describe.each(Object.entries(routes))('%s', (_route, connect) => {
  test.each(Object.entries(libraries))(
    'a transaction of %s commits and rolls back its entries',
    async (_name, open) => {
      const url = await connect();
      const { outbox } = workerOn(postgresStore(openPool(url)));
      const { transact } = open(url);
      const seen = answer(reply(204));
      const body = Uint8Array.of(0, 39, 255);
      const add = (id: string, transaction, more = {}) =>
        outbox.scope("o'neil $1").add('POST', id, { id, lane: '[1]', body, transaction, ...more });

      const undone = new Error('Undone.');
      const rolledBack = transact((transaction) =>
        add('lost', transaction).then(() => Promise.reject(undone)),
      );
      await expect(rolledBack).rejects.toBe(undone);
      await transact(async (transaction) => {
        await add('first', transaction);
        await add('first', transaction);
        await expect(add('first', transaction, { body: 'other' })).rejects.toMatchObject({
          reason: 'conflict',
        });
        await add('second', transaction, { body: undefined, lane: undefined, intent: 'pay' });
      });

      expect(await outbox.flush()).toEqual({ delivered: 2, pending: 0, parked: 0 });
      expect(Object.fromEntries(seen.map(({ url, bytes }) => [url.pathname, [...bytes]]))).toEqual({
        '/v1/first': [...body],
        '/v1/second': [],
      });
    },
  );
});

test.each(Object.entries(libraries).slice(1))(
  '%s itself is no transaction, and adds nothing',
  async (_name, open) => {
    const url = await postgres.createDatabase();
    const { outbox } = outboxOn(postgresStore(openPool(url)));
    await expect(outbox.add('POST', 'a', { transaction: open(url).db })).rejects.toThrow(
      'transaction is not open',
    );
    expect(await outbox.list()).toEqual([]);
  },
);
