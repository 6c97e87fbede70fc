import { copyFile, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** How projects resolve a package. The newest TypeScript no longer has the last. */
const NODE_ESM = { extension: 'mts', module: 'nodenext', moduleResolution: 'nodenext' };
const NODE_COMMONJS = { extension: 'cts', module: 'node16', moduleResolution: 'node16' };
const BUNDLER = { extension: 'ts', module: 'esnext', moduleResolution: 'bundler' };
const CLASSIC = { extension: 'ts', module: 'commonjs', moduleResolution: 'node10' };

const COMPILERS = {
  5.4: [NODE_ESM, NODE_COMMONJS, BUNDLER, CLASSIC],
  latest: [NODE_ESM, NODE_COMMONJS, BUNDLER],
};

/** Compiles a user's code against the package that is installed in `app`, with its declarations checked too. */
export async function checkTypes(app, run) {
  for (const [version, resolutions] of Object.entries(COMPILERS)) {
    await run(app, 'npm', 'install', `typescript@${version}`);
    for (const { extension, ...resolution } of resolutions) {
      await copyFile(new URL('types.ts', import.meta.url), join(app, `types.${extension}`));
      await writeFile(join(app, `entries.${extension}`), await reexportEntries(app));
      const compilerOptions = { ...resolution, target: 'es2022', types: [], strict: true, declaration: true };
      const files = [`types.${extension}`, `entries.${extension}`];
      await compile(app, run, compilerOptions, files);
      // With no import of the main entry beside it, which would make its types known.
      await writeFile(join(app, `alone.${extension}`), STORE_ALONE);
      await compile(app, run, compilerOptions, [`alone.${extension}`]);
    }
    console.log(`The types hold on TypeScript, ${await run(app, 'npx', 'tsc', '--version')}.`);
  }
}

const STORE_ALONE =
  "import { indexedDbStore } from 'surefetch/indexeddb'; export const store = indexedDbStore();";

async function reexportEntries(app) {
  const { exports } = JSON.parse(await readFile(join(app, 'node_modules/surefetch/package.json'), 'utf8'));
  const entries = Object.keys(exports).filter((path) => path !== './package.json');
  return entries
    .map((path, index) => `export * as entry${index} from 'surefetch${path.slice(1)}';\n`)
    .join('');
}

async function compile(app, run, compilerOptions, files) {
  const config = { compilerOptions: { ...compilerOptions, outDir: 'out' }, files };
  await writeFile(join(app, 'tsconfig.json'), JSON.stringify(config));
  await run(app, 'npx', 'tsc');
}
