import type { Schema } from '../../base/schema.js';
import type { BodyAs } from '../../core/options/call-options.js';
import type { InResponse } from './markers.js';
import type { IfNever, JsonIn, Member } from './spec.js';

export type Format = 'json' | keyof BodyAs;

/** What a call resolves to: `schema` overrides `as`, which overrides the spec. */
export type Output<Operation, Verb extends string, As, Checker> =
  | Checked<
      Checker,
      As extends keyof BodyAs ? BodyAs[As] : Lowercase<Verb> extends 'head' ? undefined : DataOf<Operation>
    >
  | AlreadyDeleted<Verb>;

/** If a DELETE is resent after an attempt in doubt and the resource is gone, it succeeds with no data. */
export type AlreadyDeleted<Method extends string> = Lowercase<Method> extends 'delete' ? undefined : never;

export type Checked<Checker, Unchecked> = Checker extends Schema<infer Data> ? Data : Unchecked;

/** The data of every successful response. */
export type DataOf<Operation, Success = Successes<Member<Operation, 'responses'>>> = IfNever<
  Success,
  unknown,
  ResponseData<Success>
>;

/** `default` describes errors, unless it is the only response. */
type Successes<Responses, Status = keyof Responses> = keyof Responses extends 'default'
  ? Member<Responses, 'default'>
  : Status extends keyof Responses & (string | number)
    ? `${Status}` extends `2${string}`
      ? Responses[Status]
      : never
    : never;

/** Other media types are `unknown`, even text: it is parsed as JSON first, so `42` would be a number. */
type ResponseData<Response> = Response extends { content: infer Content }
  ? IfNever<keyof Content, undefined, IfNever<JsonIn<Content>, unknown, InResponse<JsonIn<Content>>>>
  : undefined;
