// What the client adds to a page: bundled for browsers with its dependencies, minified and gzipped.
// With --modules, it also lists the minified bytes of each source file.
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { eachMapping, TraceMap } from '@jridgewell/trace-mapping';
import { build } from 'esbuild';

/** The modules that only each optional feature needs. */
const MODULES = {
  withPlugins: /features\/plugins\/(?!debug)/,
  withReconcile: /features\/reconcile\//,
  withIntents: /features\/intents\/|keys\/reserve|uuid\/.*(sha1|v5)/,
  withRateLimits: /features\/rate-limits\/|policy\/overload/,
  withStreams: /features\/streams\/part\//,
  paginate: /features\/pagination\/(?!by-)/,
  pageStyles: /features\/pagination\/(by-|numbered)/,
  debug: /features\/plugins\/debug/,
  catching: /base\/catching/,
  memoryStore: /stores\/memory\//,
  outbox: /features\/outbox\//,
  indexedDbStore: /stores\/indexeddb\//,
  xhrTransport: /http\/xhr/,
  ky: /node_modules\/(ky|p-retry)\//,
};

const PARTS = ['withPlugins', 'withReconcile', 'withIntents', 'withRateLimits', 'withStreams'];

const lite = (...names) => `export { ${['createClient', 'ProblemError', ...names]} } from 'surefetch/lite';`;

/** Each limit is just above what its bundle measures, so that growth is a decision. */
const BUNDLES = [
  { name: 'Lite', code: lite(), target: 18_000, limit: 23_200, holds: [] },
  { name: 'Lite and paginate', code: lite('paginate'), target: 23_500, limit: 28_600, holds: ['paginate'] },
  {
    name: 'Lite, plugins, upload progress and xhrTransport',
    code: `${lite('withPlugins', 'withStreams')} export { xhrTransport } from 'surefetch/xhr';`,
    target: 23_500,
    limit: 26_000,
    holds: ['withPlugins', 'withStreams', 'xhrTransport'],
  },
  {
    name: 'Lite, the outbox and IndexedDB',
    code: `${lite()}
      export { createOutbox } from 'surefetch/outbox';
      export { indexedDbStore } from 'surefetch/indexeddb';`,
    target: 48_000,
    limit: 53_000,
    // An entry can have an intent.
    holds: ['outbox', 'indexedDbStore', 'withIntents'],
  },
  {
    name: 'surefetch',
    code: "export { createClient, ProblemError } from 'surefetch';",
    target: 42_000,
    limit: 46_400,
    holds: [...PARTS, 'paginate', 'ky'],
  },
  ...PARTS.map((part) => ({
    name: `Lite and ${part}`,
    code: lite(part),
    target: undefined,
    limit: undefined,
    holds: [part],
  })),
];

async function bundle(contents) {
  const resolveDir = fileURLToPath(new URL('../..', import.meta.url));
  const { outputFiles } = await build({
    stdin: { contents, resolveDir },
    bundle: true,
    minify: true,
    format: 'esm',
    platform: 'browser',
    sourcemap: 'external',
    outfile: `${resolveDir}/bundle.js`,
    write: false,
  });
  const [map, code] = outputFiles;
  return { bytes: gzipSync(code.contents).length, modules: bytesByModule(map.text) };
}

/** The package's files are chunks of many modules, so only the source map shows which ones a bundle holds. */
function bytesByModule(map) {
  const modules = new Map();
  let last;
  eachMapping(new TraceMap(map), (mapping) => {
    const bytes =
      mapping.generatedLine === last?.generatedLine ? mapping.generatedColumn - last.generatedColumn : 0;
    if (last?.source) modules.set(last.source, (modules.get(last.source) ?? 0) + bytes);
    last = mapping;
  });
  return modules;
}

const problems = [];
const entryPoints = ['surefetch', 'surefetch/outbox', 'surefetch/indexeddb', 'surefetch/xhr'];
const everything = await bundle(entryPoints.map((name) => `export * from '${name}';`).join(''));
for (const [feature, pattern] of Object.entries(MODULES)) {
  if (![...everything.modules.keys()].some((path) => pattern.test(path)))
    problems.push(`${pattern} no longer matches ${feature}.`);
}

for (const { name, code, target, limit, holds } of BUNDLES) {
  const { bytes, modules } = await bundle(code);
  console.log(`${name}: ${bytes} bytes${limit ? `, of at most ${limit} (target ${target})` : ''}`);
  if (bytes > limit) problems.push(`${name}: over its size limit.`);
  for (const [feature, pattern] of Object.entries(MODULES)) {
    const stray = holds.includes(feature) ? [] : [...modules.keys()].filter((path) => pattern.test(path));
    if (stray.length > 0) problems.push(`${name}: holds modules of ${feature}: ${stray.join(', ')}`);
  }
  if (limit && process.argv.includes('--modules'))
    for (const [path, size] of [...modules].sort(([, a], [, b]) => b - a)) console.log(`  ${size} ${path}`);
}
console.log(`With every page style, the outbox and both browser stores: ${everything.bytes}`);

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
