import { RateLimiterQueue, RateLimiterRedis } from 'rate-limiter-flexible';
import type { RedisClientType } from 'redis';
import type { Plugin } from 'surefetch';

/** All processes that name the same `vendor` share one count in Redis, which starts afresh each second. */
export function sharedLimiter(redis: RedisClientType, vendor: string, perSecond: number): Plugin {
  const limiter = new RateLimiterRedis({
    storeClient: redis,
    useRedisPackage: true,
    keyPrefix: `limit:${vendor}`,
    points: perSecond,
    duration: 1,
    // While Redis is away, calls fail unsent.
    rejectIfRedisNotReady: true,
  });
  const queue = new RateLimiterQueue(limiter);
  return {
    // Retries count too. A call that is aborted or out of time ends at once, and is never sent.
    async attempt(_, next) {
      await queue.removeTokens(1);
      return next();
    },
  };
}
