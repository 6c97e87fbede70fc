import { basename } from 'node:path';
import ts from 'typescript';
import { beforeAll, describe, expect, test } from 'vitest';
import { caseFiles, compileCases, generateTypes } from './compiler.js';

const cases = caseFiles.map((file) => [basename(file, '.ts'), file]);

const projects = {
  'a strict project for browsers': {},
  'a project for Node alone, with exactOptionalPropertyTypes': {
    lib: ['lib.es2023.d.ts'],
    exactOptionalPropertyTypes: true,
    noUncheckedIndexedAccess: true,
  },
};

function findAny(node: ts.Node): boolean {
  return node.kind === ts.SyntaxKind.AnyKeyword || !!ts.forEachChild(node, findAny);
}

beforeAll(generateTypes);

describe.each(Object.entries(projects))('in %s', { timeout: 60_000 }, (_, options) => {
  let compiled: ReturnType<typeof compileCases>;
  beforeAll(() => {
    compiled = compileCases(options);
  });

  test.each(cases)('%s: use compiles, and misuse is refused for the reason given', (_, file) => {
    expect(compiled.errorsIn(file)).toEqual([]);
    expect(compiled.refusalsIn(file).filter(({ words, said }) => !words || !said.includes(words))).toEqual(
      [],
    );
  });

  test('the declarations compile without skipLibCheck, and have no any', () => {
    const names = (files: ts.SourceFile[]) => files.map(({ fileName }) => basename(fileName));
    expect(names(compiled.declarations)).toContain('hooks.d.ts');
    expect(compiled.declarations.flatMap(({ fileName }) => compiled.errorsIn(fileName))).toEqual([]);
    expect(names(compiled.declarations.filter(findAny))).toEqual([]);
  });
});
