// What the client adds to a page: bundled for browsers with its dependencies, minified and gzipped.
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';

const clientFrom = (entry) => `export { createClient, ProblemError } from '${entry}';`;

/** Words that only one part contains, by which a bundle shows that it holds that part. */
const MARKS = {
  memoryStore: 'dropFirst',
  byCursor: 'byCursor: ',
  byLink: 'byLink: ',
  byOffset: 'byOffset: ',
  byPage: 'byPage: ',
  catching: "a call's promise",
  paginate: 'would end the walk',
  createOutbox: 'An outbox needs',
  indexedDbStore: 'IndexedDB database',
  ky: '`prefixUrl`',
  // Its first round constant, 0x5a827999.
  'SHA-1': '1518500249',
};

/** Each limit is just above what its bundle measures, so that growth is a decision. Other parts must shake out. */
const BUNDLES = [
  {
    name: 'The main entry',
    code: clientFrom('surefetch'),
    limit: 44_000,
    parts: ['paginate', 'ky', 'SHA-1'],
  },
  { name: 'Lite', code: clientFrom('surefetch/lite'), limit: 29_000, parts: [] },
  {
    name: 'Lite, the outbox and IndexedDB',
    code: `${clientFrom('surefetch/lite')}
      export { createOutbox } from 'surefetch/outbox';
      export { indexedDbStore } from 'surefetch/indexeddb';`,
    limit: 56_500,
    parts: ['createOutbox', 'indexedDbStore', 'SHA-1'],
  },
];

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
const problems = Object.entries(MARKS)
  .filter(([, words]) => !everything.text.includes(words))
  .map(([part, words]) => `"${words}" no longer marks ${part}.`);

for (const { name, code, limit, parts } of BUNDLES) {
  const { text, bytes } = await bundle(code);
  console.log(`${name}: ${bytes} bytes, of at most ${limit}`);
  if (bytes > limit) problems.push(`${name}: over its size limit.`);
  for (const [part, words] of Object.entries(MARKS)) {
    if (text.includes(words) && !parts.includes(part)) problems.push(`${name}: ${part} does not shake out.`);
  }
}
console.log(`ky, p-retry and uuid alone: ${dependencies.bytes}`);
console.log(`With every page style, the outbox and both browser stores: ${everything.bytes}`);

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
