import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import openapiTypes, { astToString, type OpenAPI3 } from 'openapi-typescript';
import ts from 'typescript';
import { emitDeclarations, readConfig } from './declarations.js';

const here = fileURLToPath(new URL('.', import.meta.url));
const root = join(here, '../../..');
const generated = join(here, 'generated');

const { options: userOptions, fileNames: caseFiles } = readConfig(here);

export { caseFiles };

/** Most of a program's cost is parsing the standard library, so the programs share what they parse. */
const parsed = new Map<string, ts.SourceFile | undefined>();

function createProgram(files: string[], options: ts.CompilerOptions, texts = new Map<string, string>()) {
  const host = ts.createCompilerHost(options);
  const parse = host.getSourceFile;
  host.jsDocParsingMode = ts.JSDocParsingMode.ParseNone;
  host.readFile = (name) => texts.get(name) ?? ts.sys.readFile(name);
  host.getSourceFile = (name, ...rest) => {
    if (!parsed.has(name)) parsed.set(name, parse(name, ...rest));
    return parsed.get(name);
  };
  return ts.createProgram([...files, ...texts.keys()], options, host);
}

/** Writes afresh all that the cases import, so none of it can go stale: the specs' types, and ours. */
export async function generateTypes(): Promise<void> {
  rmSync(generated, { recursive: true, force: true });
  mkdirSync(generated);
  const specs = [
    ['reference', 'test/support/reference-api/openapi.json', {}],
    ['awkward', 'test/public/types/specs/awkward.yaml', {}],
    ['immutable', 'test/public/types/specs/awkward.yaml', { immutable: true, exportType: true }],
    ['marked', 'test/public/types/specs/marked.yaml', { readWriteMarkers: true }],
  ] as const;
  for (const [name, spec, flags] of specs) {
    await generatePaths(name, pathToFileURL(join(root, spec)), flags);
  }

  emitDeclarations(join(generated, 'package'), createProgram);
}

/** With `--default-non-nullable=false`, as the docs say. Without it, a request needs each member that has a default. */
export async function generatePaths(name: string, spec: URL | OpenAPI3, flags = {}): Promise<void> {
  const types = await openapiTypes(spec, { defaultNonNullable: false, ...flags });
  writeFileSync(join(generated, `${name}.d.ts`), astToString(types));
}

/** Compiles the cases as a user's project would, against the package's declarations. */
export function compileCases(options: ts.CompilerOptions, files = caseFiles) {
  // A twin of each case has its directives disarmed, to show the errors that they hide.
  const twinOf = (file: string) => file.replace(/\.ts$/, '.twin.ts');
  const twins = files.map((file) => [twinOf(file), disarm(readFileSync(file, 'utf8'))] as const);
  const program = createProgram(files, { ...userOptions, ...options }, new Map(twins));

  const errorsIn = (file: string) => {
    const source = program.getSourceFile(file) as ts.SourceFile;
    return [
      ...program.getSyntacticDiagnostics(source),
      ...program.getSemanticDiagnostics(source),
      ...program.getDeclarationDiagnostics(source),
    ].map(({ start = 0, messageText }) => ({
      at: `${relative(here, file)}:${source.getLineAndCharacterOfPosition(start).line + 1}`,
      message: ts.flattenDiagnosticMessageText(messageText, '\n'),
    }));
  };

  return {
    errorsIn,
    /** For each `@ts-expect-error`, the words after it and what the compiler says of the next line. */
    refusalsIn(file: string) {
      const errors = errorsIn(twinOf(file));
      return readFileSync(file, 'utf8')
        .split('\n')
        .flatMap((line, index) => {
          const [, words] = line.match(/@ts-expect-error ?(.*)/) ?? [];
          const said = errors.filter(({ at }) => at.endsWith(`:${index + 2}`)).map(({ message }) => message);
          return words === undefined ? [] : { words, said: said.join('\n') };
        });
    },
    /** Every declaration file of ours that an import of the package loads. */
    declarations: program.getSourceFiles().filter(({ fileName }) => fileName.includes('/generated/package/')),
  };
}

function disarm(text: string): string {
  return text.replaceAll('@ts-expect-error', '');
}
