import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** The `ts` blocks of a page. */
export async function blocksOf(page) {
  const text = await readFile(new URL(`../../${page}`, import.meta.url), 'utf8');
  return Array.from(text.matchAll(/^```ts\n(.*?)^```/gms), ([, code]) => code);
}

/** Runs the blocks as one module, and returns its exports. */
export async function run(...blocks) {
  const folder = await mkdtemp(join(tmpdir(), 'surefetch-docs-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, 'example.ts'), blocks.join('\n'));
  return import(join(folder, 'example.ts'));
}
