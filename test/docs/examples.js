import { join } from 'node:path';
import ts from 'typescript';
import { compile, root } from './manual.js';

const BLOCK = /(?:<!--((?:(?!-->).)*)-->\s*)?^```(tsx?)\n(.*?)^```/gms;

/**
 * Type-checks each `ts` or `tsx` block. A block is a module of its own, with a client named `api` in scope.
 * Whatever else it takes as given goes in a comment just above it: <!-- declare const order: { id: string }; -->
 */
export function checkExamples(pages) {
  const modules = new Map([[join(root, 'ambient.d.ts'), "declare const api: import('surefetch').Client;"]]);
  for (const { path, text } of pages) {
    for (const { 1: given = '', 2: language, 3: code, index } of text.matchAll(BLOCK)) {
      const line = text.slice(0, index).split('\n').length;
      modules.set(`${path}.${line}.${language}`, `${given}\n${code}\nexport {};`);
    }
  }
  const { host, program } = compile(modules);
  return ts.getPreEmitDiagnostics(program).map((diagnostic) => ts.formatDiagnostic(diagnostic, host).trim());
}
