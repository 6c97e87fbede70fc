import * as is from './checks.js';
import { ProblemError } from './errors.js';
import type { JsonObject } from './json.js';
import { quietly } from './quietly.js';
import type { Schema } from './schema.js';

export type DefinedProblem<Type extends string, Extensions> = ProblemError & {
  readonly extensions: Extensions;
  /** Only for the compiler. Without it, ruling out one problem would rule out them all. */
  readonly '~type': Type;
};

export interface ProblemClass<Type extends string, Extensions> {
  new (...args: ConstructorParameters<typeof ProblemError>): DefinedProblem<Type, Extensions>;
  [Symbol.hasInstance](value: unknown): value is DefinedProblem<Type, Extensions>;
}

/**
 * Makes a class for `instanceof`, with nothing to register. It matches a `ProblemError` whose `type` or
 * `typeUri` is `type`, and whose `extensions` pass `schema`. The schema must be synchronous. It only
 * tests the extensions, so they have its input type.
 * @throws TypeError if `type` or `schema` is not what it should be.
 */
export function defineProblem<Type extends string, Extensions = JsonObject>(
  type: Type,
  schema?: Schema<unknown, Extensions>,
): ProblemClass<Type, Extensions> {
  is.check('type', type, is.text);
  if (schema !== undefined) is.check('schema', schema, is.schema);

  const passes = (extensions: unknown): boolean => {
    const result = schema ? quietly(() => schema['~standard'].validate(extensions)) : { value: extensions };
    return result !== undefined && !('then' in result) && !result.issues;
  };
  class Problem extends ProblemError {
    static override [Symbol.hasInstance](value: unknown): boolean {
      return (
        value instanceof ProblemError &&
        [value.type, value.typeUri].includes(type) &&
        passes(value.extensions)
      );
    }
  }
  // The class is the same for every type. The narrowing is what the test above has shown.
  return Problem as unknown as ProblemClass<Type, Extensions>;
}
