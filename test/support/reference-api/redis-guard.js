import { randomUUID } from 'node:crypto';
import { createClient } from 'redis';
import { replay } from './database-guard.js';
import { Problem } from './problems.js';

const CACHE_MS = 24 * 60 * 60 * 1000;

// One atomic step, so that a handler which outlasted its lock cannot free its successor's.
const RELEASE = "if redis.call('get', KEYS[1]) == ARGV[1] then redis.call('del', KEYS[1]) end";

/** Connects to Redis, and rejects rather than waits if it is not there. */
export function connectRedis(url) {
  const redis = createClient({ url, socket: { reconnectStrategy: false } });
  // A lost connection fails the commands that use it. Unheard, its event would end the process too.
  redis.on('error', () => {});
  return redis.connect();
}

/**
 * Puts a lock and a response cache in front of `databaseGuard`. Redis only turns rivals away early: a lock
 * can expire and a cache can be flushed, so it is still the database that prevents a second charge.
 */
export function createRedisGuard(redis, lockMs, databaseGuard) {
  /** @param {import('./database-guard.js').Write} write */
  return async (write) => {
    const { tenant, key } = write.event;
    if (key === undefined) return databaseGuard(write);
    const id = `${encodeURIComponent(tenant)}:${key}`;

    const cached = await redis.get(`response:${id}`);
    if (cached !== null) return replay(JSON.parse(cached), write.requestHash);

    const holder = randomUUID();
    const locked = await redis.set(`lock:${id}`, holder, { condition: 'NX', expiration: after(lockMs) });
    if (!locked) throw new Problem('request-in-progress');
    try {
      const record = await databaseGuard(write);
      // The cache must not replay a key that the database has let expire.
      const ttlMs = Math.floor(Math.min(CACHE_MS, record.expiresAt - Date.now()));
      if (ttlMs > 0) await redis.set(`response:${id}`, JSON.stringify(record), { expiration: after(ttlMs) });
      return record;
    } finally {
      await redis.eval(RELEASE, { keys: [`lock:${id}`], arguments: [holder] });
    }
  };
}

function after(ms) {
  return { type: 'PX', value: ms };
}
