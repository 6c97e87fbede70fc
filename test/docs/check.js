// Type-checks each `ts` block of the README and the docs against the source, and follows their links.
// A block is a module of its own, with a client named `api` in scope. Whatever else it takes as given
// goes in a comment just above it: <!-- declare const order: { id: string }; -->
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const root = fileURLToPath(new URL('../..', import.meta.url));
const docs = readdirSync(join(root, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md'));
const pages = ['README.md', ...docs.map((name) => join('docs', name))].map((name) => join(root, name));

const BLOCK = /(?:<!--((?:(?!-->).)*)-->\s*)?^```ts\n(.*?)^```/gms;
const LINK = /\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g;

const anchorsOf = (page) =>
  Array.from(readFileSync(page, 'utf8').matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const problems = [];
const modules = new Map([[join(root, 'ambient.d.ts'), "declare const api: import('surefetch').Client;"]]);
for (const page of pages.filter(existsSync)) {
  const text = readFileSync(page, 'utf8');
  for (const { 1: given = '', 2: code, index } of text.matchAll(BLOCK)) {
    const line = text.slice(0, index).split('\n').length;
    modules.set(`${page}.${line}.ts`, `${given}\n${code}\nexport {};`);
  }
  for (const [link, path, anchor] of text.matchAll(LINK)) {
    const target = path ? resolve(dirname(page), path) : page;
    if (!existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))) {
      problems.push(`${relative(root, page)}: the link ${link.slice(1)} leads nowhere.`);
    }
  }
}

const { config } = ts.readConfigFile(join(root, 'tsconfig.json'), ts.sys.readFile);
const options = {
  ...ts.parseJsonConfigFileContent(config, ts.sys, root).options,
  paths: { surefetch: [join(root, 'src/entries/index.ts')], 'surefetch/*': [join(root, 'src/entries/*.ts')] },
};
const host = ts.createCompilerHost(options);
host.readFile = (name) => modules.get(name) ?? ts.sys.readFile(name);
const diagnostics = ts.getPreEmitDiagnostics(ts.createProgram([...modules.keys()], options, host));
problems.push(...diagnostics.map((diagnostic) => ts.formatDiagnostic(diagnostic, host).trim()));

console.log(problems.join('\n') || `${modules.size - 1} examples compile, and every link leads somewhere.`);
process.exitCode = problems.length > 0 ? 1 : 0;
