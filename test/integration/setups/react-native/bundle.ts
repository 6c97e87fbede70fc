import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { transformAsync } from '@babel/core';
import { build, type Plugin } from 'esbuild';

const here = import.meta.dirname;
const root = join(here, '../../../..');
const require = createRequire(import.meta.url);

/** Metro puts every module through React Native's Babel preset, surefetch and its dependencies too. */
const babel: Plugin = {
  name: 'babel',
  setup(bundler) {
    const settings = { enableBabelRuntime: false, dev: false, disableImportExportTransform: true };
    const presets = [[require('@react-native/babel-preset'), settings]];
    bundler.onLoad({ filter: /\.[cm]?[jt]s$/ }, async ({ path }) => {
      const options = { filename: path, presets, babelrc: false, configFile: false, compact: false };
      const { code } = await transformAsync(await readFile(path, 'utf8'), options);
      return { contents: code };
    });
  },
};

const SUBSTITUTES = {
  'react-native': 'without-ui.js',
  expo: 'without-ui.js',
  // Its index also loads React hooks.
  'expo-sqlite': '../node_modules/expo-sqlite/build/SQLiteDatabase.js',
};

const substitutes: Plugin = {
  name: 'substitutes',
  setup(bundler) {
    // From the checkout's root, the package finds itself through its own `exports`.
    bundler.onResolve({ filter: /^surefetch/ }, ({ path, kind, resolveDir }) =>
      resolveDir === root ? undefined : bundler.resolve(path, { kind, resolveDir: root }),
    );
    // Metro lets an import past a package's `exports`.
    bundler.onResolve({ filter: /^react-native\// }, ({ path }) => ({
      path: join(here, `../node_modules/${path}.js`),
    }));
    bundler.onResolve({ filter: /^\w/ }, ({ path }) =>
      SUBSTITUTES[path] ? { path: join(here, SUBSTITUTES[path]) } : undefined,
    );
  },
};

/** Bundles the app as Metro would for iOS, less React Native's user interface. */
export async function bundleApp() {
  const { outputFiles } = await build({
    entryPoints: [join(here, 'index.js')],
    bundle: true,
    write: false,
    platform: 'neutral',
    mainFields: ['react-native', 'browser', 'main'],
    conditions: ['react-native'],
    resolveExtensions: ['.ios.js', '.native.js', '.js', '.json', '.ts'],
    format: 'iife',
    plugins: [substitutes, babel],
  });
  return outputFiles[0].text;
}
