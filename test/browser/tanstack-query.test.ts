import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { useCookieStage } from './cookie-stage.js';

const contents = `
  export * from '@tanstack/query-core';
  export * from './docs/examples/recipes/tanstack-query.ts';`;
const { outputFiles } = buildSync({
  stdin: { contents, resolveDir: process.cwd() },
  bundle: true,
  format: 'esm',
  write: false,
});
const setStage = useCookieStage({ '/recipe.js': outputFiles[0].text });

test('a mutation that is run offline outlives its tab, and is charged once', async () => {
  const stage = await setStage();
  const tab = await stage.signIn(stage.tenant);
  await tab.evaluate("import('/recipe.js').then((recipe) => { window.recipe = recipe; })");
  await tab.evaluate(() => recipe.queryClient.mount());
  await stage.profile.setOffline(true);
  await expect
    .poll(() => tab.evaluate(() => recipe.onlineManager.isOnline()), { timeout: 30_000 })
    .toBe(false);

  await tab.evaluate(async () => {
    await new recipe.MutationObserver(recipe.queryClient, recipe.payMutation(outbox)).mutate(payment('A'));
  });
  await tab.close();
  expect(stage.posts()).toEqual([]);

  await stage.profile.setOffline(false);
  const next = await stage.signIn(stage.tenant);
  await expect.poll(() => next.evaluate(() => outbox.list()), { timeout: 30_000 }).toEqual([]);
  expect(await stage.applied()).toEqual(['A']);
});
