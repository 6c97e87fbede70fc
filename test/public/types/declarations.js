import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';

const root = fileURLToPath(new URL('../../..', import.meta.url));

export function readConfig(folder) {
  const { config } = ts.readConfigFile(join(folder, 'tsconfig.json'), ts.sys.readFile);
  return ts.parseJsonConfigFileContent(config, ts.sys, folder);
}

/** Writes the source's declarations as they are now. Those in `dist` may be old, and are slow to bundle. */
export function emitDeclarations(outDir, createProgram = ts.createProgram) {
  const { fileNames, options } = readConfig(root);
  const emitting = { noEmit: false, noCheck: true, declaration: true, emitDeclarationOnly: true, outDir };
  createProgram(fileNames, { ...options, ...emitting }).emit();
}
