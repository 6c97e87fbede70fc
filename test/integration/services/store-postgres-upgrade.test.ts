import { readFileSync } from 'node:fs';
import { postgresStore } from 'surefetch/postgres';
import { expect, test, vi } from 'vitest';
import { outboxOn, PATIENTLY, workerOn } from '../../features/outbox/setup.js';
import { documentedSql } from '../../stores/documented-sql.js';
import { expectReleaseToOpen, releasedFile } from '../../stores/formats.js';
import { begin, openPool, usePostgres } from '../../stores/postgres-backend.js';
import { nextMessage, spawnUpgrade } from '../../stores/processes.js';
import { releaseCases } from '../../stores/release-cases.js';

const postgres = usePostgres();
const dump = readFileSync(releasedFile('postgres.sql'), 'utf8');

async function restore() {
  const url = await postgres.createDatabase();
  const pool = openPool(url);
  await pool.query(dump);
  const hasIndex = async () =>
    !!(await pool.query("SELECT to_regclass('surefetch_outbox_any_due') AS it")).rows[0].it;
  return { url, pool, hasIndex };
}

test('what release 0.1.1 wrote opens whole after several processes have upgraded it at once', async () => {
  const { url, pool, hasIndex } = await restore();
  await Promise.all(['a', 'b', 'c', 'd'].map(() => nextMessage(spawnUpgrade(url).child)));
  expect(await hasIndex()).toBe(true);
  await expectReleaseToOpen(postgresStore(pool), dump);
});

test('what release 0.1.1 wrote opens whole after a kill in mid-upgrade', async () => {
  const { url, pool, hasIndex } = await restore();
  await pool.query(`
    CREATE FUNCTION linger() RETURNS event_trigger AS 'BEGIN PERFORM pg_sleep(600); END' LANGUAGE plpgsql;
    CREATE EVENT TRIGGER linger ON ddl_command_end EXECUTE FUNCTION linger()`);
  const upgrade = spawnUpgrade(url);
  const lingering = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
  await vi.waitUntil(async () => (await pool.query(`SELECT ${lingering}`)).rowCount, PATIENTLY);
  await upgrade.kill();
  await pool.query(`SELECT pg_terminate_backend(pid, 10000) ${lingering}; DROP EVENT TRIGGER linger`);

  expect(await hasIndex()).toBe(false);
  await expectReleaseToOpen(postgresStore(pool), dump);
  expect(await hasIndex()).toBe(true);
});

test('an open transaction puts the upgrade off, and holds up no worker', async () => {
  const { pool, hasIndex } = await restore();
  const store = postgresStore(pool);
  const { client, rollBack } = await begin(pool);
  await outboxOn(store).outbox.add('POST', 'payments', { transaction: client });
  await expectReleaseToOpen(store, dump);
  expect(await hasIndex()).toBe(false);
  await rollBack();
  await workerOn(store).outbox.flush();
  expect(await hasIndex()).toBe(true);
});

test.each([
  ['the documented SQL', (admin) => admin.query(documentedSql('PostgreSQL index for all scopes'))],
  ['migrate', (admin) => postgresStore(admin).migrate()],
])(
  'a role that may not migrate goes on as before, and for all scopes is told until %s has run',
  async (_name, migrate) => {
    const { url, pool: admin } = await restore();
    await admin.query(
      "DO 'BEGIN CREATE ROLE app LOGIN PASSWORD ''app''; EXCEPTION WHEN duplicate_object THEN NULL; END'",
    );
    await admin.query(documentedSql('PostgreSQL privileges'));
    const store = postgresStore(
      openPool(Object.assign(new URL(url), { username: 'app', password: 'app' }).href),
    );
    const fetch = async () => new Response(null, { status: 204 });
    const { outbox } = outboxOn(store, {}, { scope: 'new', fetch });
    await outbox.add('POST', 'payments');
    expect((await outbox.flush()).delivered).toBe(1);

    await expect(workerOn(store).outbox.flush()).rejects.toThrow(
      /surefetch_outbox_any_due is missing.*stores\.md/,
    );
    await migrate(admin);
    await expectReleaseToOpen(store, dump);
  },
);

test.each(releaseCases)('of release $release, $name', async ({ release, run, openedAt }) => {
  const text = readFileSync(releasedFile('postgres.sql', release), 'utf8');
  const pool = openPool(await postgres.createDatabase());
  // No fake clock reaches into Postgres, so the dump's times move instead. They are its only numbers of 13 digits.
  const sinceMs = Date.now() - openedAt;
  await pool.query(text.replace(/\b\d{13}\b/g, (at) => `${Number(at) + sinceMs}`));
  await run(postgresStore(pool), text);
});
