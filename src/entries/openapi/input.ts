import type { Body } from '../../core/call-options.js';
import type { Essence, IfNever, JsonIn, Member, ParametersIn } from './spec.js';

/** The `params`, `query`, `json` and `body` of an operation. A wrong path has its own error, and adds none. */
export type Input<Path, Operation> = [Operation] extends [never]
  ? unknown
  : ParamsOption<Path, ParametersIn<Operation, 'path'>> &
      QueryOption<ParametersIn<Operation, 'query'>> &
      BodyOption<Operation, Member<Member<Operation, 'requestBody'>, 'content'>>;

/** The options argument, which may be left out unless something in `Demands` is required. */
export type OptionsArgument<Demands, Options> = Nothing extends Demands
  ? [options?: Options & Demands]
  : [options: Options & Demands];

type Nothing = Record<never, never>;

declare const refused: unique symbol;

/** No value has this type. Unlike `never`, it puts the reason in the compiler's error. */
export type Refused<Reason extends string> = Reason & { readonly [refused]: true };

type Scalar = string | number | bigint | boolean;

type Placeholders<Path> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Name | Placeholders<Rest>
  : never;

/** The names come from the path, as they do at run time, so a spec that forgets to declare one still works. */
type ParamsOption<Path, Declared> = [Placeholders<Path>] extends [never]
  ? { params?: Refused<'This path takes no params'> | undefined }
  : { params: { [Name in Placeholders<Path>]: Segment<Extract<Member<Declared, Name>, Scalar>> } };

type Segment<Declared> = [Declared] extends [never] ? string | number : Declared;

type QueryOption<Declared> = [Declared] extends [never]
  ? { query?: Refused<'This operation takes no query'> | undefined }
  : Nothing extends QueryOf<Declared>
    ? { query?: QueryOf<Declared> | undefined }
    : { query: QueryOf<Declared> };

/** A nested object is refused at run time, so such a parameter is spelled out: `'created[gte]': 5`. */
type QueryOf<Declared> = [NestedNames<Declared>] extends [never]
  ? FlatQuery<Declared>
  : FlatQuery<Omit<Declared, NestedNames<Declared>> & Partial<Pick<Declared, NestedNames<Declared>>>> & {
      [Name in `${NestedNames<Declared>}[${string}]`]?: Scalar | readonly Scalar[] | undefined;
    };

type NestedNames<Declared, Name = keyof Declared> = Name extends keyof Declared & string
  ? IfNever<Extract<Exclude<Declared[Name], readonly (Scalar | null)[]>, object>, never, Name>
  : never;

/** `undefined` is dropped, so an optional parameter may be that, even under exactOptionalPropertyTypes. */
type FlatQuery<Declared> = {
  [Name in keyof Declared]:
    | QueryValue<Declared[Name]>
    | (Nothing extends Pick<Declared, Name> ? undefined : never);
};

type QueryValue<Value> = Value extends readonly (infer Element)[]
  ? readonly Exclude<Element, object>[]
  : Exclude<Value, object>;

type BodyOption<Operation, Content> = [Content] extends [never]
  ? {
      json?: Refused<'This operation takes no body'> | undefined;
      body?: Refused<'This operation takes no body'> | undefined;
    }
  : Operation extends { requestBody: unknown }
    ? BodyChoice<JsonIn<Content>, RawBody<Essence<keyof Content>>>
    : Optional<BodyChoice<JsonIn<Content>, RawBody<Essence<keyof Content>>>>;

type Optional<Options> = { [Name in keyof Options]?: Options[Name] | undefined };

type BodyChoice<Json, Raw> = [Raw] extends [never]
  ? { json: Json; body?: Refused<'This operation takes json'> | undefined }
  : [Json] extends [never]
    ? { body: Raw; json?: Refused<'This operation takes body, not json'> | undefined }
    : { json: Json; body?: undefined } | { body: Raw; json?: undefined };

/** What `body` may be for a media type. The fields of a form are beyond the compiler. */
type RawBody<MediaType> = MediaType extends `${string}${'/' | '+'}json`
  ? never
  : MediaType extends 'multipart/form-data'
    ? FormData
    : MediaType extends 'application/x-www-form-urlencoded'
      ? URLSearchParams
      : Body;
