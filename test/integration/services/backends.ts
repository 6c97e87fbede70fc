import { randomUUID } from 'node:crypto';
import { createClient } from 'redis';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { openDatabase } from '../../support/reference-api/index.js';
import { startPostgres, startRedis } from '../../support/services.js';

export let postgres: Awaited<ReturnType<typeof startPostgres>>;
export let redisServer: Awaited<ReturnType<typeof startRedis>>;
export let redis: ReturnType<typeof createClient>;
export let db: Awaited<ReturnType<typeof openDatabase>>;
export let databaseUrl: string;
export let tenant: string;

/** Runs the reference API's PostgreSQL and Redis for the test file, with a new `tenant` for each test. */
export function useBackends() {
  beforeAll(async () => {
    postgres = await startPostgres();
    redisServer = await startRedis();
    databaseUrl = await postgres.createDatabase();
    db = await openDatabase(databaseUrl);
    redis = await createClient({ url: redisServer.url }).connect();
  });

  afterAll(async () => {
    await Promise.all([db?.close(), redis?.close()]);
    await Promise.all([postgres?.stop(), redisServer?.stop()]);
  });

  beforeEach(() => {
    tenant = randomUUID();
  });
}
