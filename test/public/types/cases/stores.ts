import Database from 'libsql';
import pg from 'pg';
import { createClient, memoryStore } from 'surefetch';
import { createOutbox, later } from 'surefetch/outbox';
import { postgresStore } from 'surefetch/postgres';
import { sqliteStore } from 'surefetch/sqlite';
import { undiciTransport } from 'surefetch/undici';
import { Agent } from 'undici';
import { expectTypeOf } from 'vitest';

const db = new Database(':memory:');
const pool = new pg.Pool();

const api = createClient({ store: memoryStore(), transport: undiciTransport(new Agent()) });
api.extend({ store: sqliteStore(db) });
api.extend({ store: postgresStore(pool) });
// @ts-expect-error 'Pool' is not assignable to parameter of type 'SqliteDatabase'
sqliteStore(pool);
// @ts-expect-error 'string' is not assignable to parameter of type 'PostgresPool'
postgresStore('postgres://localhost');

const outbox = createOutbox<{ order: string }>(api, {
  onDelivered: ({ data }) => expectTypeOf(data).toBeUnknown(),
});
outbox.add('POST', 'payments', { meta: { order: 'o_1' }, transaction: await pool.connect() });
outbox.add('POST', 'payments', { transaction: db });
// @ts-expect-error 'number' is not assignable to type 'string'
outbox.add('POST', 'payments', { meta: { order: 1 } });

const worker = createOutbox<{ local: string }>(api, {
  scopes: 'all',
  resolve: (ref, { meta, scope }) => expectTypeOf([ref, meta.local, scope]).toEqualTypeOf<string[]>(),
  onDelivered: ({ headers }) => expectTypeOf(headers).toEqualTypeOf<Headers>(),
});
worker
  .scope('acme')
  .add('PUT', 'records/{id}', { params: { id: later('a') }, query: { of: [later('b'), 1] } });
// @ts-expect-error 'flush' does not exist
worker.scope('acme').flush();
// @ts-expect-error 'Later' is not assignable
api.put('records/{id}', { params: { id: later('a') } });
