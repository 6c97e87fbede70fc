import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const src = fileURLToPath(new URL('src', import.meta.url));

/** Tests import the package by name, as users do, and get the source of what Node users get. */
const alias = [
  { find: /^surefetch$/, replacement: `${src}/public/node.ts` },
  { find: /^surefetch\/lite$/, replacement: `${src}/public/lite-node.ts` },
  { find: /^surefetch\/(\w+)$/, replacement: `${src}/public/$1.ts` },
];

const liteClient = fileURLToPath(new URL('test/support/lite-client.ts', import.meta.url));

/** Suites that need something beyond Node. Each is a folder under `test/integration` and a project of its own. */
const heavy = ['services', 'servers', 'browser', 'runtimes', 'setups'];

const otherBrowsersTests = process.env.TEST_BROWSER === 'firefox' ? ['**/*.chromium.test.ts'] : [];

export default defineConfig({
  resolve: { alias },
  test: {
    globalSetup: process.env.SKIP_BUILD ? [] : 'test/support/build.js',
    // The default leaves a core idle, which on a small machine is half of them.
    maxWorkers: '100%',
    projects: [
      {
        extends: true,
        test: {
          name: 'core',
          include: ['test/**/*.test.ts'],
          exclude: ['**/node_modules/**', 'test/integration/**'],
          testTimeout: 20_000,
          hookTimeout: 60_000,
        },
      },
      {
        resolve: { alias: [{ find: /^surefetch$/, replacement: liteClient }, ...alias] },
        test: {
          name: 'lite',
          // The safety rules and the engine's own tests, on lite with only the parts that each needs.
          include: [
            'test/{rules,base,core,http/request,http/response}/**/*.test.ts',
            'test/features/{auth,plugins,keys}/*.test.ts',
          ],
          testTimeout: 20_000,
        },
      },
      ...heavy.map((name) => ({
        extends: true as const,
        test: {
          name,
          include: [`test/integration/${name}/**/*.test.ts`],
          exclude: ['**/node_modules/**', ...otherBrowsersTests],
          fileParallelism: false,
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      })),
    ],
  },
});
