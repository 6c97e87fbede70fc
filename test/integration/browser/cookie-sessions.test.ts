import { expect, test } from 'vitest';
import { queue, useCookieStage } from './cookie-stage.js';

const setStage = useCookieStage();
const soon = <T>(read: () => T) => expect.poll(read, { timeout: 30_000 });

test("an old tab's entries are held while another account is signed in, and go once theirs is back", async () => {
  const stage = await setStage();
  const [ada, bob] = [`${stage.tenant}-ada`, `${stage.tenant}-bob`];
  const adasTab = await stage.signIn(ada);
  await queue(adasTab, 'ada-1');
  await soon(() => adasTab.evaluate(() => outbox.list())).toEqual([]);

  const bobsTab = await stage.signIn(bob);
  await queue(bobsTab, 'bob-1');
  await soon(() => stage.applied(bob)).toEqual(['bob-1']);
  await queue(adasTab, 'ada-2');
  await queue(adasTab, 'ada-3');
  expect(await adasTab.evaluate(() => outbox.flush({ now: true }))).toMatchObject({ pending: 2 });
  expect(await adasTab.evaluate(() => outbox.list())).toMatchObject(
    Array(2).fill({ attempts: 0, outcome: 'not-applied' }),
  );
  expect(await adasTab.evaluate(() => errors)).toEqual([expect.stringContaining('is held')]);

  await stage.signIn(ada);
  await soon(async () => (await stage.applied(ada)).sort()).toEqual(['ada-1', 'ada-2', 'ada-3']);
  expect(await stage.applied(bob)).toEqual(['bob-1']);
});

test('an entry whose attempt fails after the account has changed is not retried as the new one', async () => {
  const stage = await setStage();
  const [ada, bob] = [`${stage.tenant}-ada`, `${stage.tenant}-bob`];
  const adasTab = await stage.signIn(ada);
  const reached = new Promise<(error: Error) => void>((resolve) => {
    stage.hooks.beforeTransaction = () => new Promise((_, fail) => resolve(fail));
  });
  await queue(adasTab, 'ada-1');
  const fail = await reached;
  stage.hooks.beforeTransaction = undefined;

  const bobsTab = await stage.signIn(bob);
  await queue(bobsTab, 'bob-1');
  await soon(() => bobsTab.evaluate(() => outbox.list())).toEqual([]);
  fail(new Error('The bank is away.'));

  await soon(() => adasTab.evaluate(() => errors)).toEqual([expect.stringContaining('is held')]);
  await soon(() => adasTab.evaluate(() => outbox.list())).toMatchObject([{ attempts: 1, sending: false }]);
  expect([await stage.applied(ada), await stage.applied(bob)]).toEqual([[], ['bob-1']]);
});
