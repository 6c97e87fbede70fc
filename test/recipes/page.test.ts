import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const read = (path: string) => readFileSync(new URL(`../../docs/${path}`, import.meta.url), 'utf8');

test('the blocks on the recipes page are exactly the files that the tests run', () => {
  const names = readdirSync(new URL('../../docs/examples/recipes', import.meta.url));
  const blocks = Array.from(read('recipes.md').matchAll(/^```ts\n(.*?)^```/gms), ([, code]) => code);
  expect(blocks.sort()).toEqual(names.map((name) => read(`examples/recipes/${name}`)).sort());
});
