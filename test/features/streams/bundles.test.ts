import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, test } from 'vitest';

/** Words that only one part contains. */
const MARKS = {
  ky: 'prefixUrl',
  intents: 'intent needs the store',
  download: 'and cannot resume',
  events: 'in the middle of an event',
  upload: 'tus-resumable',
  xhr: 'new XMLHttpRequest',
};

const LITE = "export { createClient } from 'surefetch/lite';";

test.each([
  ["export * from 'surefetch';", ['ky', 'intents']],
  [`${LITE} export * from 'surefetch/streams';`, ['download', 'events', 'upload']],
  [`${LITE} export { download } from 'surefetch/streams';`, ['download']],
  [`${LITE} export { upload } from 'surefetch/streams';`, ['upload']],
  [`${LITE} export * from 'surefetch/xhr';`, ['xhr']],
])('a page with `%s` holds only %j', async (contents, parts) => {
  const resolveDir = fileURLToPath(new URL('../../..', import.meta.url));
  const options = { bundle: true, minify: true, format: 'esm', write: false } as const;
  const { text } = (await build({ stdin: { contents, resolveDir }, ...options })).outputFiles[0];
  expect(Object.keys(MARKS).filter((part) => text.includes(MARKS[part]))).toEqual(parts);
});
