import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { compileCases, generatePaths, generateTypes } from '../../public/types/compiler.js';

const spec = createRequire(import.meta.url)('@octokit/openapi/generated/api.github.com.json');
const file = fileURLToPath(new URL('github-types.case.ts', import.meta.url));

test("with GitHub's spec, use compiles, and misuse is refused for the reason given", async () => {
  // No path of GitHub's takes a form, but the webhooks that it sends do.
  const paths = { ...spec.paths, '/webhook': spec['x-webhooks'].ping };
  await generateTypes();
  await generatePaths('github', { ...spec, paths });

  const compiled = compileCases({ skipLibCheck: true }, [file]);
  const refusals = compiled.refusalsIn(file);
  expect(compiled.errorsIn(file)).toEqual([]);
  expect(refusals).not.toEqual([]);
  expect(refusals.filter(({ words, said }) => !words || !said.includes(words))).toEqual([]);
});
