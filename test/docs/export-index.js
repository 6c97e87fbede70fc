import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { compile, root } from './manual.js';

const INDEX = 'docs/reference/exports.md';

/** The index must have each export of each entry point, as a value or a type, and nothing else. */
export function checkExportIndex(pages) {
  const indexed = readIndex(pages.find(({ name }) => name === INDEX).text);
  const exported = readExports();
  const onlyIn = (these, others) => these.filter((name) => !others.includes(name));
  return [
    ...onlyIn(exported, indexed).map((name) => `${INDEX} lacks the ${name}.`),
    ...onlyIn(indexed, exported).map((name) => `${INDEX} has the ${name}, which is not exported.`),
  ];
}

const describe = (kind, name, entry) => `${kind} ${name} from ${entry}`;
const quotedIn = (text) => Array.from(text.matchAll(/`([^`]+)`/g), ([, name]) => name);

/** A heading names entry points. Under it, a table's first column is "Value" or "Type", and has the names. */
function readIndex(text) {
  const found = [];
  let entries = [];
  let kind;
  for (const line of text.split('\n')) {
    const firstCell = line.match(/^\|([^|]*)/)?.[1].trim() ?? '';
    if (line.startsWith('## ')) entries = quotedIn(line);
    if (/^(Value|Type)$/.test(firstCell)) kind = firstCell.toLowerCase();
    for (const name of quotedIn(firstCell))
      found.push(...entries.map((entry) => describe(kind, name, entry)));
  }
  return found;
}

function readExports() {
  const { name, exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const entries = Object.keys(exports)
    .filter((subpath) => !subpath.endsWith('.json'))
    .map((subpath) => name + subpath.slice(1));
  const probe = join(root, 'entry-points.ts');
  const { program } = compile(
    new Map([[probe, entries.map((entry) => `export * from '${entry}';`).join('\n')]]),
  );
  const checker = program.getTypeChecker();

  // A class may be exported as a type alone.
  const isValue = (symbol) =>
    !symbol.declarations.some(ts.isTypeOnlyImportOrExportDeclaration) &&
    (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol).flags &
      ts.SymbolFlags.Value;

  return program
    .getSourceFile(probe)
    .statements.flatMap(({ moduleSpecifier }) =>
      checker
        .getExportsOfModule(checker.getSymbolAtLocation(moduleSpecifier))
        .map((symbol) => describe(isValue(symbol) ? 'value' : 'type', symbol.name, moduleSpecifier.text)),
    );
}
