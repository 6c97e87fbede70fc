import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { queue, useCookieStage } from './cookie-stage.js';

// An app has upgraded the package, and kept the service worker that the docs of release 0.2.0 gave it. That worker
// has `scopes: 'all'` and no `canSend`.

const here = fileURLToPath(new URL('.', import.meta.url));

function bundleRecipe(name: string, format: 'iife' | 'esm') {
  const contents = execFileSync('git', ['show', `b63a251:docs/examples/recipes/${name}`], { cwd: here });
  const stdin = { contents, loader: 'ts', resolveDir: here } as const;
  return buildSync({ stdin, bundle: true, format, write: false }).outputFiles[0].text;
}

const setStage = useCookieStage({
  '/service-worker.js': bundleRecipe('service-worker.ts', 'iife'),
  '/background-sync.js': bundleRecipe('background-sync.ts', 'esm'),
});
const soon = <T>(read: () => T) => expect.poll(read, { timeout: 30_000 });

/** The account signs in, and queues a payment while the browser is offline. */
async function queueOffline(stage, account: string) {
  await stage.profile.grantPermissions(['background-sync']);
  const tab = await stage.signIn(account);
  await tab.evaluate("import('/background-sync.js').then((it) => it.syncInBackground(outbox))");
  await stage.profile.setOffline(true);
  await queue(tab, 'first');
  await soon(() => tab.evaluate(async () => (await navigator.serviceWorker.ready).sync.getTags())).toContain(
    'outbox',
  );
  return tab;
}

/** Goes online, and waits until the worker has flushed twice. It waits a second after a flush that leaves entries. */
async function letWorkerFlush(stage) {
  const [worker] = stage.profile.serviceWorkers();
  await worker.evaluate(() => {
    const { setTimeout } = self;
    self.flushes = 0;
    self.setTimeout = (work, ms, ...rest) => {
      if (ms === 1000) self.flushes++;
      return setTimeout(work, ms, ...rest);
    };
  });
  await stage.profile.setOffline(false);
  await soon(async () => stage.posts().length > 0 || (await worker.evaluate(() => self.flushes)) >= 2).toBe(
    true,
  );
}

test('it delivers what a closed tab left, since closing a tab signs nobody out', async () => {
  const stage = await setStage();
  await (await queueOffline(stage, stage.tenant)).close();
  await stage.profile.setOffline(false);
  await soon(() => stage.applied()).toEqual(['first']);
});

test.each([
  ['signs out, and the next signs in on a page with no outbox', { signsOut: true, starts: false }],
  ['signs out, and the next starts an outbox', { signsOut: true, starts: true }],
  ['only closes the tab, and the next starts an outbox', { signsOut: false, starts: true }],
])('it holds the entries of an account that %s', async (_name, { signsOut, starts }) => {
  const stage = await setStage();
  const [ada, bob] = [`${stage.tenant}-ada`, `${stage.tenant}-bob`];
  const nextTab = await stage.openTab();
  const tab = await queueOffline(stage, ada);
  if (signsOut) await tab.evaluate(() => outbox.stop());
  await tab.close();

  await stage.profile.addCookies([{ name: 'session', value: bob, url: stage.origin }]);
  if (starts)
    await nextTab.evaluate(async (scope) => {
      const outbox = createOutbox(api.extend({ baseUrl: '/v1', scope }));
      outbox.start();
      await outbox.flush();
    }, bob);
  await letWorkerFlush(stage);
  expect(stage.posts()).toEqual([]);

  await stage.signIn(ada);
  await soon(() => stage.applied(ada)).toEqual(['first']);
  expect(await stage.applied(bob)).toEqual([]);
});
