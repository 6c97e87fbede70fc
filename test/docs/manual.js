import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** The README, the changelog and every page under docs, each with its path from the root as its `name`. */
export function readPages() {
  const docs = readdirSync(join(root, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md'));
  return ['README.md', 'CHANGELOG.md', ...docs.map((name) => `docs/${name}`)].map((name) => {
    const path = join(root, name);
    return { name, path, text: readFileSync(path, 'utf8') };
  });
}

export const withoutCode = (text) => text.replace(/^```.*?^```/gms, '');

/** Compiles modules, given as text by path, with the package's entry points resolved to their source. */
export function compile(modules) {
  const { config } = ts.readConfigFile(join(root, 'tsconfig.json'), ts.sys.readFile);
  const options = {
    ...ts.parseJsonConfigFileContent(config, ts.sys, root).options,
    jsx: ts.JsxEmit.ReactJSX,
    paths: {
      surefetch: [join(root, 'src/public/index.ts')],
      'surefetch/*': [join(root, 'src/public/*.ts')],
    },
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => modules.get(name) ?? ts.sys.readFile(name);
  return { host, program: ts.createProgram([...modules.keys()], options, host) };
}
