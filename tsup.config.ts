import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { defineConfig, type Options } from 'tsup';

const shared: Options = {
  entry: ['src/public/*.ts'],
  target: 'es2022',
  // Entries share chunks, so that an error class exists once.
  splitting: true,
  // Drops the bare imports between chunks, which users' bundlers would warn of.
  treeshake: { moduleSideEffects: false },
  // The main entry exports the shared types. A user's compiler must have loaded it to name them.
  dts: { banner: "import 'surefetch';" },
  removeNodeProtocol: false,
};

/** What Node and bundlers load, for `require` as for `import`. */
const modules: Options = { ...shared, format: 'esm', sourcemap: true };

const ESM_ONLY = ['ky', 'p-retry', 'is-network-error', 'uuid'];

/** For loaders that cannot `require` an ES module, such as Jest's. It carries the dependencies that are. */
const commonJs: Options = {
  ...shared,
  format: 'cjs',
  platform: 'neutral',
  external: [/^node:/],
  noExternal: ESM_ONLY,
  onSuccess: async () => writeFileSync('dist/LICENSES.txt', ESM_ONLY.map(licenseOf).join('\n')),
};

function licenseOf(name: string): string {
  const folder = `node_modules/${name}`;
  const file = readdirSync(folder).find((file) => /^license/i.test(file));
  return `The .cjs files include ${name}:\n\n${readFileSync(`${folder}/${file}`, 'utf8')}`;
}

export default defineConfig(({ clean = true }) => {
  // The two builds run side by side, so neither may clean for itself.
  if (clean) rmSync('dist', { recursive: true, force: true });
  return [modules, commonJs];
});
