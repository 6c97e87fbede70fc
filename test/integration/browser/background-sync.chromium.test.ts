import { expect, test } from 'vitest';
import { queue, useCookieStage } from './cookie-stage.js';
import { bundle } from './stage.js';

const setStage = useCookieStage({
  '/service-worker.js': bundle('../../../docs/examples/recipes/service-worker.ts'),
  '/background-sync.js': bundle('../../../docs/examples/recipes/background-sync.ts', 'esm'),
});
const soon = <T>(read: () => T) => expect.poll(read, { timeout: 30_000 });

async function signIn(stage, account: string) {
  await stage.profile.grantPermissions(['background-sync']);
  const tab = await stage.signIn(account);
  await tab.evaluate(`import('/background-sync.js').then((it) => it.syncInBackground(outbox, '${account}'))`);
  return { tab, account };
}

/** Takes the browser offline, queues payments and closes the tab. */
async function leaveQueued(stage, { tab, account }, references: string[]) {
  await stage.profile.setOffline(true);
  for (const reference of references) await queue(tab, reference);
  await soon(() => tab.evaluate(async () => (await navigator.serviceWorker.ready).sync.getTags())).toContain(
    `outbox:${account}`,
  );
  await tab.close();
}

test('the service worker delivers what the last tab left, through faults, once the network is back', async () => {
  const stage = await setStage();
  await leaveQueued(stage, await signIn(stage, stage.tenant), ['A', 'B']);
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
  const [adasTab, bobsTab] = [await signIn(stage, ada), await signIn(stage, bob)];
  await leaveQueued(stage, adasTab, ['ada-1']);
  await leaveQueued(stage, bobsTab, ['bob-1']);

  await stage.profile.setOffline(false);
  await soon(() => stage.applied(bob)).toEqual(['bob-1']);
  await stage.signIn(ada);
  await soon(() => stage.applied(ada)).toEqual(['ada-1']);
  expect(await stage.applied(bob)).toEqual(['bob-1']);
});
