import type { Body } from '../../core/options/call-options.js';
import type { Fields } from '../../http/request/fields.js';
import type { InRequest } from './markers.js';
import type { ContentIn, Essence, IfNever, JsonIn, Member, ParametersIn } from './spec.js';

/** The `params`, `query`, `json`, `form` and `body` of an operation. An unknown path adds no second error here. */
export type Input<Path, Operation> = [Operation] extends [never]
  ? unknown
  : ParamsOption<Path, ParametersIn<Operation, 'path'>> &
      QueryOption<ParametersIn<Operation, 'query'>> &
      BodyOption<Operation, Member<Member<Operation, 'requestBody'>, 'content'>>;

/** The options argument, which may be left out unless something in `Inputs` is required. */
export type OptionsArgument<Inputs, Options> = Nothing extends Inputs
  ? [options?: Options & Inputs]
  : [options: Options & Inputs];

type Nothing = Record<never, never>;

/** No value has this type. Unlike `never`, it puts the reason in the compiler's error. */
export type Refused<Reason extends string> = Reason & { readonly '~refused': true };

type Scalar = string | number | bigint | boolean;

type Placeholders<Path> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? (Name extends `+${infer Bare}` ? Bare : Name) | Placeholders<Rest>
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

/** A nested parameter may also be spelled out, as in `'created[gte]': 5`. */
type QueryOf<Declared> = [NestedNames<Declared>] extends [never]
  ? FieldsOf<Declared>
  : FieldsOf<Declared> & {
      [Name in `${NestedNames<Declared>}[${string}]`]?: Scalar | readonly Scalar[] | undefined;
    };

type NestedNames<Declared, Name = keyof Declared> = Name extends keyof Declared & string
  ? IfNever<Extract<Exclude<Declared[Name], readonly (Scalar | null)[]>, object>, never, Name>
  : never;

/** `undefined` is dropped, so an optional field may be that, even under exactOptionalPropertyTypes. */
type FieldsOf<Declared> = {
  readonly [Name in keyof Declared]:
    | FieldValueOf<Declared[Name]>
    | (Nothing extends Pick<Declared, Name> ? undefined : never);
};

type FieldValueOf<Value> = Value extends readonly (infer Element)[]
  ? readonly FieldValueOf<Element>[]
  : Value extends object
    ? FieldsOf<InRequest<Value>>
    : Value;

type BodyOption<Operation, Content> = [Content] extends [never]
  ? NoBody
  : Operation extends { requestBody: unknown }
    ? BodyChoice<Content>
    : Optional<BodyChoice<Content>>;

type NoBody = { [Name in 'json' | 'form' | 'body']?: Refused<'This operation takes no body'> | undefined };

type Optional<Options> = { [Name in keyof Options]?: Options[Name] | undefined };

/** One of `json`, `form` and `body`, among those that the operation's media types allow. */
type BodyChoice<Content, Json = JsonIn<Content>, Raw = RawBody<Essence<keyof Content>>> = [Raw] extends [
  never,
]
  ? { json: InRequest<Json> } & OnlyJson
  : MixedChoice<Json, FormOf<ContentIn<Content, FormMediaType>>, Raw>;

type OnlyJson = { [Name in 'form' | 'body']?: Refused<'This operation takes json'> | undefined };

type MixedChoice<Json, Form, Raw> =
  | IfNever<Json, never, { json: InRequest<Json>; form?: Unset<Form, 'form'>; body?: undefined }>
  | IfNever<Form, never, { form: Form; json?: Unset<Json, 'json'>; body?: undefined }>
  | { body: Raw; json?: Unset<Json, 'json'>; form?: Unset<Form, 'form'> };

/** An option that was not chosen. If the operation never takes it, the error says so. */
type Unset<Declared, Name extends string> =
  IfNever<Declared, Refused<`This operation takes no ${Name}`>, never> | undefined;

type FormMediaType = 'application/x-www-form-urlencoded';

type FormOf<Declared> = unknown extends Declared ? Fields : FieldValueOf<Extract<Declared, object>>;

/** What `body` may be for a media type. The fields of FormData and URLSearchParams are not type-checked. */
type RawBody<MediaType> = MediaType extends `${string}${'/' | '+'}json`
  ? never
  : MediaType extends 'multipart/form-data'
    ? FormData
    : MediaType extends FormMediaType
      ? URLSearchParams
      : Body;
