import type { Schema } from '../../base/schema.js';
import type { BodyAs } from '../../core/options/call-options.js';
import type { AlreadyDeleted } from '../client/types.js';
import type { IfNever, JsonIn, Member } from './spec.js';

export type Format = 'json' | keyof BodyAs;

/** What a call resolves to: `schema` overrules `as`, which overrules the spec. */
export type Output<Operation, Verb extends string, As, Checker> =
  | Checked<
      Checker,
      As extends keyof BodyAs ? BodyAs[As] : Lowercase<Verb> extends 'head' ? undefined : DataOf<Operation>
    >
  | AlreadyDeleted<Verb>;

export type Checked<Checker, Unchecked> = Checker extends Schema<infer Data> ? Data : Unchecked;

/** The data of every 2xx answer. `default` is left out, since it mostly describes errors. */
export type DataOf<Operation> = [Successes<Member<Operation, 'responses'>>] extends [never]
  ? unknown
  : AnswerData<Successes<Member<Operation, 'responses'>>>;

type Successes<Responses, Status = keyof Responses> = Status extends keyof Responses & (string | number)
  ? `${Status}` extends `2${string}`
    ? Responses[Status]
    : never
  : never;

/** Other media types are `unknown`, even text: it is tried as JSON first, so `42` would be a number. */
type AnswerData<Answer> = Answer extends { content: infer Content }
  ? IfNever<keyof Content, undefined, IfNever<JsonIn<Content>, unknown, JsonIn<Content>>>
  : undefined;
