// What the client adds to a page: bundled for browsers with its dependencies, minified and gzipped.
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

/** Just above what each measures, so that growth is a decision. */
const MAX_BYTES = { surefetch: 36_000, 'surefetch/lite': 23_300 };

/** Words that only the parts which must shake out contain. */
const OPTIONAL_PARTS = {
  memoryStore: 'needs postgresStore or sqliteStore',
  byCursor: 'byCursor: ',
  byLink: 'byLink: ',
  byOffset: 'byOffset: ',
  byPage: 'byPage: ',
  createOutbox: 'An outbox needs',
  indexedDbStore: 'IndexedDB database',
};

async function bundle(contents) {
  const resolveDir = fileURLToPath(new URL('../..', import.meta.url));
  const options = { bundle: true, minify: true, format: 'esm', platform: 'browser', write: false };
  const { outputFiles } = await build({ stdin: { contents, resolveDir }, ...options });
  return { text: outputFiles[0].text, bytes: gzipSync(outputFiles[0].contents).length };
}

const everything = await bundle(
  ['surefetch', 'surefetch/outbox', 'surefetch/indexeddb'].map((name) => `export * from '${name}';`).join(''),
);
const dependencies = await bundle(
  "export { default as ky } from 'ky'; export { default as pRetry } from 'p-retry'; export { v4, v5 } from 'uuid';",
);
const clients = [];
for (const [entry, limit] of Object.entries(MAX_BYTES)) {
  const client = await bundle(`export { createClient, ProblemError } from '${entry}';`);
  clients.push({ ...client, entry, limit });
  console.log(`createClient and ProblemError from ${entry}: ${client.bytes} bytes, of at most ${limit}`);
}
console.log(`ky, p-retry and uuid alone: ${dependencies.bytes}`);
console.log(`With every page style, the outbox and both browser stores: ${everything.bytes}`);

const problems = Object.entries(OPTIONAL_PARTS).flatMap(([part, words]) => {
  if (!everything.text.includes(words)) return `"${words}" no longer marks ${part}.`;
  return clients.some(({ text }) => text.includes(words)) ? `${part} does not shake out.` : [];
});
for (const { entry, bytes, limit } of clients) {
  if (bytes > limit) problems.push(`${entry} is over its size limit.`);
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
