import { once } from 'node:events';
import { createAdaptorServer } from '@hono/node-server';
import { createApp } from './app.js';
import { createCursors } from './cursors.js';
import { openDatabase } from './database.js';
import { createDatabaseGuard } from './database-guard.js';
import { createHookRunner } from './hooks.js';
import { createWriter } from './writes.js';

const HOUR_MS = 60 * 60 * 1000;

/**
 * Durations are in milliseconds. README.md gives the defaults.
 * @typedef {object} ApiOptions
 * @property {number} [port]
 * @property {string} [databaseUrl]
 * @property {import('./database.js').Database} [db] An open database to share. It is left open.
 * @property {string} [redisUrl]
 * @property {number} [retention]
 * @property {number} [lockTtl]
 * @property {number} [cursorTtl]
 * @property {string} [cursorSecret]
 * @property {{ origin: string | string[], allowHeaders?: string[], exposeHeaders?: string[] }} [cors]
 * @property {import('./hooks.js').Hooks} [hooks] Read at each request, so it may be changed later.
 */

/**
 * Starts the API on a loopback port, in this process.
 * @param {ApiOptions} [options]
 */
export async function startApi(options = {}) {
  const { retention = 24 * HOUR_MS, lockTtl = 30_000, cursorTtl = HOUR_MS } = options;
  // The secret is fixed by default, so that cursors survive a restart.
  const { cursorSecret = 'reference-api', hooks = {} } = options;
  const cleanups = [];
  async function close() {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  }

  try {
    const db = options.db ?? (await openDatabase(options.databaseUrl));
    if (!options.db) cleanups.push(db.close);

    const hookRunner = createHookRunner(hooks);
    let guard = createDatabaseGuard(db, hookRunner.run);
    if (options.redisUrl) {
      // The Redis client is slow to load, so only servers that use it do.
      const { connectRedis, createRedisGuard } = await import('./redis-guard.js');
      const redis = await connectRedis(options.redisUrl);
      cleanups.push(() => redis.isOpen && redis.close());
      guard = createRedisGuard(redis, lockTtl, guard);
    }

    const write = createWriter(guard, retention);
    const app = createApp({ db, write, cursors: createCursors(cursorSecret, cursorTtl) }, options.cors);
    const { port, stop } = await listen(app, options.port ?? 0);
    cleanups.push(stop, hookRunner.abort);
    return { url: `http://127.0.0.1:${port}`, port, db, hooks, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function listen(app, port) {
  const running = new Set();
  const server = createAdaptorServer({
    fetch(request) {
      const response = Promise.resolve(app.fetch(request)).finally(() => running.delete(response));
      running.add(response);
      return response;
    },
    // The client under test often shares this process, and must see the real Request and Response.
    overrideGlobalObjects: false,
  });
  // Clients give up idle connections first, so no request meets a reset that the test did not ask for.
  server.keepAliveTimeout = 120_000;
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    port: /** @type {number} */ (server.address().port),
    async stop() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      // Handlers outlive their connections, and need the database until they end.
      await Promise.allSettled([closed, ...running]);
    },
  };
}
