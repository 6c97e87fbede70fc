// Type-checks one file, and prints how many milliseconds that took. Loading the compiler is not counted.
import ts from 'typescript';

const [file, declarations] = process.argv.slice(2);
const options = {
  target: ts.ScriptTarget.ES2022,
  module: ts.ModuleKind.NodeNext,
  strict: true,
  skipLibCheck: true,
  noEmit: true,
  types: [],
  paths: { surefetch: [declarations] },
};
const host = ts.createCompilerHost(options);

const startedAt = performance.now();
const diagnostics = ts.getPreEmitDiagnostics(ts.createProgram([file], options, host));
const elapsedMs = performance.now() - startedAt;

if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, host));
console.log(elapsedMs);
