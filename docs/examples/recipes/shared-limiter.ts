import { RateLimiterQueue, RateLimiterRedis } from 'rate-limiter-flexible';
import type { RedisClientType } from 'redis';
import type { Plugin } from 'surefetch';

/** All processes with the same `vendor` share one counter in Redis, which resets every second. */
export function sharedLimiter(redis: RedisClientType, vendor: string, perSecond: number): Plugin {
  const limiter = new RateLimiterRedis({
    storeClient: redis,
    useRedisPackage: true,
    keyPrefix: `limit:${vendor}`,
    points: perSecond,
    duration: 1,
    // While Redis is down, calls fail without being sent.
    rejectIfRedisNotReady: true,
  });
  const queue = new RateLimiterQueue(limiter);
  return {
    // Retries count too. A call that is aborted or times out ends at once, and is never sent.
    async attempt(_, next) {
      await queue.removeTokens(1);
      return next();
    },
  };
}
