import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { queue, useCookieStage } from './cookie-stage.js';

const bundle = (recipe: string, format: 'iife' | 'esm') =>
  buildSync({
    entryPoints: [fileURLToPath(new URL(`../../docs/examples/recipes/${recipe}.ts`, import.meta.url))],
    bundle: true,
    format,
    write: false,
  }).outputFiles[0].text;

const setStage = useCookieStage({
  '/service-worker.js': bundle('service-worker', 'iife'),
  '/background-sync.js': bundle('background-sync', 'esm'),
});
const soon = <T>(read: () => T) => expect.poll(read, { timeout: 30_000 });

/** Signs in, and leaves payments in the outbox of a browser that is offline and has no tab open. */
async function leaveQueued(stage, account: string, references: string[]) {
  await stage.profile.grantPermissions(['background-sync']);
  const tab = await stage.signIn(account);
  await tab.evaluate("import('/background-sync.js').then((recipe) => recipe.syncInBackground(outbox))");
  await stage.profile.setOffline(true);
  for (const reference of references) await queue(tab, reference);
  await soon(() => tab.evaluate(async () => (await navigator.serviceWorker.ready).sync.getTags())).toEqual([
    'outbox',
  ]);
  await tab.close();
}

test('the service worker delivers what the last tab left, through faults, once the network is back', async () => {
  const stage = await setStage();
  await leaveQueued(stage, stage.tenant, ['A', 'B']);
  expect([stage.profile.pages(), stage.posts()]).toEqual([[], []]);

  stage.proxy.set({ retryAfter: 1 });
  stage.proxy.play('429', 'drop-response', '503');
  await stage.profile.setOffline(false);
  await soon(async () => (await stage.applied()).sort()).toEqual(['A', 'B']);

  const onlooker = await stage.openTab();
  await soon(() => onlooker.evaluate(() => createOutbox(api.extend({ baseUrl: '/v1' })).list())).toEqual([]);
  expect(await stage.applied()).toHaveLength(2);
});

test('the service worker leaves the entries of an account that has signed out', async () => {
  const stage = await setStage();
  const [ada, bob] = [`${stage.tenant}-ada`, `${stage.tenant}-bob`];
  const adasTab = await stage.signIn(ada);
  await adasTab.evaluate(() => outbox.stop());
  await queue(adasTab, 'ada-1');
  await adasTab.close();
  await leaveQueued(stage, bob, ['bob-1']);

  await stage.profile.setOffline(false);
  await soon(() => stage.applied(bob)).toEqual(['bob-1']);
  await stage.signIn(ada);
  await soon(() => stage.applied(ada)).toEqual(['ada-1']);
  expect(await stage.applied(bob)).toEqual(['bob-1']);
});
