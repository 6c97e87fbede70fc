import type { ProblemError } from '../../base/errors.js';
import type { InResponse } from './markers.js';
import type { IfNever, JsonIn, Member } from './spec.js';

/** An error response that the spec lists, under a status such as 404 or a range such as `'4XX'`. */
export interface ListedProblem<Status extends number, Body> extends ProblemError {
  readonly status: Status;
  /** As the spec describes it. Like a call's data, it is not checked at run time. */
  readonly body: Body;
}

/** Any other error response, such as a proxy's 502. It has the body of the spec's `default`, if there is one. */
export interface UnlistedProblem<Listed extends number, Body> extends ProblemError {
  /** Not `number`, which no test of `status` could rule out. */
  readonly status: Exclude<AnyStatus, Listed>;
  readonly body: Body;
}

/** An operation's error responses, discriminated by `status`. */
export type Problems<Operation> = ProblemsOf<Member<Operation, 'responses'>>;

type ProblemsOf<Responses, Key extends keyof Responses = FailingKey<Responses>> =
  | (Key extends unknown ? ListedProblem<StatusesOf<Key, keyof Responses>, BodyOf<Responses[Key]>> : never)
  | UnlistedProblem<StatusesOf<FailingKey<Responses>, never>, DefaultBody<Responses>>;

/** A `default` that is the only response describes the data, and not a problem. */
type DefaultBody<Responses> = keyof Responses extends 'default'
  ? unknown
  : BodyOf<Member<Responses, 'default'>>;

type FailingKey<Responses, Key = keyof Responses> = Key extends keyof Responses & (string | number)
  ? `${Key}` extends `${3 | 4 | 5}${string}`
    ? Key
    : never
  : never;

/** A range stands for the statuses in it that `Siblings` do not name. */
type StatusesOf<Key, Siblings> = Key extends `${infer Class extends number}${'XX' | 'xx'}`
  ? Exclude<StatusesIn<Class>, NumberOf<Siblings>>
  : NumberOf<Key>;

/** Includes 2xx, which `isRefusal` may treat as a failure. */
type AnyStatus = StatusesIn<2 | 3 | 4 | 5>;

type StatusesIn<Class extends number> = NumberOf<`${Class}${Digit}${Digit}`>;

type Digit = 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9;

type NumberOf<Key> = Key extends number ? Key : Key extends `${infer Status extends number}` ? Status : never;

/** `unknown` unless the spec says that it is JSON. */
type BodyOf<Response, Json = JsonIn<Member<Response, 'content'>>> = IfNever<Json, unknown, InResponse<Json>>;
