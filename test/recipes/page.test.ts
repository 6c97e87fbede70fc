import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const docs = new URL('../../docs/', import.meta.url);
const read = (path: string) => readFileSync(new URL(path, docs), 'utf8');
const pages = readdirSync(docs).filter((name) => name.endsWith('.md'));
const blocks = pages.flatMap((page) =>
  Array.from(read(page).matchAll(/^```[tj]s\n(.*?)^```/gms), ([, code]) => code),
);

test.each(readdirSync(new URL('examples/recipes', docs)))(
  'the docs show %s once, as the tests run it',
  (name) => {
    expect(blocks.filter((block) => block === read(`examples/recipes/${name}`))).toHaveLength(1);
  },
);
