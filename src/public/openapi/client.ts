import type { CallPromise } from '../../base/catching.js';
import type { Schema } from '../../base/schema.js';
import type { Result } from '../../core/call/hooks.js';
import type { Intents } from '../../features/intents/intents.js';
import type { CallOptions, ClientOptions } from '../../features/options.js';
import type { Input, OptionsArgument } from './input.js';
import type { Format, Output } from './output.js';
import type { OpenApiPaginate } from './paginate.js';
import type { Problems } from './problems.js';
import type { KnownPath, Method, OperationAt } from './spec.js';

/** The options that do not depend on the operation. */
export interface OpenApiOptions<As, Checker>
  extends Omit<CallOptions, 'params' | 'query' | 'json' | 'form' | 'body' | 'as' | 'schema'> {
  /** Overrides the spec's type for the data. @default 'json' */
  as?: As | undefined;
  /** Any Standard Schema. It validates the data, and its type overrides the spec's. */
  schema?: Checker | undefined;
}

/**
 * Makes a call and resolves to its data. It has one signature, since overloads make type errors unclear.
 * @throws TypeError for a bad option, with nothing sent, and otherwise a `RequestError`.
 */
export type OpenApiVerb<Paths, Verb extends Method> = <
  Path extends string,
  As extends Format = 'json',
  Checker extends Schema | undefined = undefined,
>(
  path: KnownPath<Paths, Path, Verb>,
  ...options: OptionsArgument<Input<Path, OperationAt<Paths, Path, Verb>>, OpenApiOptions<As, Checker>>
) => CallPromise<
  Output<OperationAt<Paths, Path, Verb>, Verb, As, Checker>,
  Problems<OperationAt<Paths, Path, Verb>>
>;

export type OpenApiRequest<Paths> = <
  Verb extends Uppercase<Method> | Method,
  Path extends string,
  As extends Format = 'json',
  Checker extends Schema | undefined = undefined,
>(
  method: Verb,
  path: KnownPath<Paths, Path, Verb>,
  ...options: OptionsArgument<Input<Path, OperationAt<Paths, Path, Verb>>, OpenApiOptions<As, Checker>>
) => CallPromise<
  Result<Output<OperationAt<Paths, Path, Verb>, Verb, As, Checker>>,
  Problems<OperationAt<Paths, Path, Verb>>
>;

/** A client whose calls are checked against the `paths` type that openapi-typescript generates. */
export interface OpenApiClient<Paths> {
  get: OpenApiVerb<Paths, 'get'>;
  head: OpenApiVerb<Paths, 'head'>;
  options: OpenApiVerb<Paths, 'options'>;
  post: OpenApiVerb<Paths, 'post'>;
  put: OpenApiVerb<Paths, 'put'>;
  patch: OpenApiVerb<Paths, 'patch'>;
  delete: OpenApiVerb<Paths, 'delete'>;

  /** Makes a call, and resolves to the data with the response's status and headers. */
  request: OpenApiRequest<Paths>;

  /** Pages through a list. A `schema` checks each item. */
  paginate: OpenApiPaginate<Paths>;

  /** Derives a client that shares this one's retry budget and rate limits. */
  extend(options: ClientOptions): OpenApiClient<Paths>;
  readonly intents: Intents;
}
