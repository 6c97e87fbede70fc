// Bundles the page, the service worker and the server into dist/, or into the folder that is given.
import { createHash } from 'node:crypto';
import { cp, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';

const source = (path) => join(import.meta.dirname, path);
const output = (path) => join(process.argv[2] ?? source('dist'), path);

await cp(source('public'), output('public'), { recursive: true });

await build({
  entryPoints: [source('page/main.tsx'), source('page/styles/main.css')],
  entryNames: '[name]',
  outdir: output('public'),
  bundle: true,
  format: 'esm',
  minify: true,
  sourcemap: true,
});

// The hash changes the worker's text whenever the page changes. That makes browsers install the new version.
const files = ['main.js', 'main.css', ...(await readdir(source('public')))];
const hash = createHash('sha256');
for (const file of files) hash.update(await readFile(output(`public/${file}`)));

await build({
  entryPoints: [source('worker/main.ts')],
  outfile: output('public/service-worker.js'),
  bundle: true,
  define: { APP_SHELL: JSON.stringify({ version: hash.digest('hex'), files }) },
});

await build({
  entryPoints: [source('server/main.ts')],
  outfile: output('server.js'),
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
});
