import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { createClient as createRedis } from 'redis';
import { createClient } from 'surefetch';
import { expect, onTestFinished, test } from 'vitest';
import { sharedLimiter } from '../../../docs/examples/recipes/shared-limiter.js';
import { failureOf } from '../../support/failure-of.js';
import { startRedis } from '../../support/services.js';
import { serve } from '../../support/socket-server.js';

const pathOf = (file: string) => fileURLToPath(new URL(file, import.meta.url));

async function setUp() {
  const server = await startRedis();
  onTestFinished(server.stop);
  const arrivals: number[] = [];
  const { url } = await serve((_, response) => {
    arrivals.push(performance.now());
    response.end('{}');
  });
  return { server, url, arrivals };
}

/** The recipe as a file that Node 20 can load. */
async function compileRecipe(): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'surefetch-recipe-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const outfile = join(folder, 'shared-limiter.cjs');
  const entryPoints = [pathOf('../../../docs/examples/recipes/shared-limiter.ts')];
  await build({ entryPoints, outfile, bundle: true, platform: 'node', packages: 'bundle' });
  return outfile;
}

async function connectRedis(url: string) {
  const redis = await createRedis({ url })
    .on('error', () => {})
    .connect();
  onTestFinished(() => redis.destroy());
  return redis;
}

test('three processes share one limit', async () => {
  const [perSecond, calls] = [10, 20];
  const { server, url, arrivals } = await setUp();
  const args = [await compileRecipe(), server.url, url, `${perSecond}`, `${calls}`];
  const children = [1, 2, 3].map(() => fork(pathOf('limits-sharer.js'), args));
  for (const child of children) onTestFinished(() => void child.kill());
  const hearAll = () => Promise.all(children.map(async (child) => (await once(child, 'message'))[0]));

  await hearAll();
  const startedAt = performance.now();
  for (const child of children) child.send('go');
  expect((await hearAll()).flat()).toEqual(Array(3 * calls).fill('fulfilled'));
  // A slow machine can only make a request later than its second.
  const early = arrivals.filter((at, n) => at - startedAt < Math.floor(n / perSecond) * 990);
  expect({ early, requests: arrivals.length }).toEqual({ early: [], requests: 3 * calls });
});

test('a call that runs out of time while it waits is never sent', async () => {
  const { server, url, arrivals } = await setUp();
  const plugins = [sharedLimiter(await connectRedis(server.url), 'vendor', 1)];
  const api = createClient({ baseUrl: url, plugins });
  const [, late] = await Promise.all([
    api.get('orders'),
    failureOf(api.post('orders', { deadline: 100 })),
    api.get('orders'),
  ]);
  expect(late).toMatchObject({ name: 'TimeoutError', outcome: 'not-applied', attempts: 0 });
  expect(arrivals).toHaveLength(2);
});

test('while Redis is away, a write fails unsent', async () => {
  const { server, url, arrivals } = await setUp();
  const redis = await connectRedis(server.url);
  const api = createClient({ baseUrl: url, plugins: [sharedLimiter(redis, 'vendor', 10)] });
  await Promise.all([once(redis, 'error'), server.stop()]);
  expect(await failureOf(api.post('orders'))).toMatchObject({ name: 'RequestError', outcome: 'not-applied' });
  expect(arrivals).toEqual([]);
});
