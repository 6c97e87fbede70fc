// node limits-sharer.js <recipe> <Redis URL> <API URL> <per second> <calls>: once told to go, makes that many
// calls at once through the shared limiter, and tells how each ended.
import { once } from 'node:events';
import { createClient as createRedis } from 'redis';
import { createClient } from '../../../dist/node.js';

const [recipe, redisUrl, baseUrl, perSecond, calls] = process.argv.slice(2);
const { sharedLimiter } = await import(recipe);
const redis = await createRedis({ url: redisUrl }).connect();
const api = createClient({ baseUrl, plugins: [sharedLimiter(redis, 'vendor', Number(perSecond))] });

process.send('ready');
await once(process, 'message');
const endings = await Promise.allSettled(Array.from({ length: Number(calls) }, () => api.get('orders')));
await redis.close();
process.send(
  endings.map(({ status }) => status),
  () => process.disconnect(),
);
