import { defineConfig } from 'tsup';

const subpaths = ['indexeddb', 'sqlite', 'postgres', 'outbox', 'undici', 'testing'];

export default defineConfig({
  entry: {
    index: 'src/entries/index.ts',
    ...Object.fromEntries(subpaths.map((name) => [name, `src/entries/${name}.ts`])),
  },
  format: 'esm',
  target: 'es2022',
  // Entries share chunks, so that an error class exists once.
  splitting: true,
  // Drops the bare imports between chunks, which users' bundlers would warn of.
  treeshake: { moduleSideEffects: false },
  dts: true,
  sourcemap: true,
  clean: true,
  removeNodeProtocol: false,
});
