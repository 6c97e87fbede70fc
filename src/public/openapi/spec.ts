// Reads the `paths` type of openapi-typescript, which writes whatever a spec lacks as `name?: never`.

export type Method = 'get' | 'head' | 'options' | 'post' | 'put' | 'patch' | 'delete' | 'trace';

/** The type of a member, or `never` if it is absent. */
export type Member<Owner, Name> = Owner extends unknown
  ? Name extends keyof Owner
    ? Exclude<Owner[Name], undefined>
    : never
  : never;

export type IfNever<Type, Then, Else> = [Type] extends [never] ? Then : Else;

/** `never` if the spec has no such path, or no such method on it. */
export type OperationAt<Paths, Path, Verb extends string> = Member<
  Member<Paths, SpecPath<Paths, Path>>,
  Lowercase<Verb>
>;

/** A caller may write `{+name}` where the spec has `{name}`, since OpenAPI cannot say that a value has slashes. */
type SpecPath<Paths, Path> = Path extends keyof Paths
  ? Path
  : Path extends `${infer Before}{+${infer After}`
    ? SpecPath<Paths, `${Before}{${After}`>
    : Path;

export type PathsWith<Paths, Verb extends string> = {
  [Path in keyof Paths]: IfNever<OperationAt<Paths, Path, Verb>, never, Path>;
}[keyof Paths];

/**
 * `Path` if the spec has it, and otherwise the valid paths, so that the error lists them. With a type
 * constraint instead, a wrong path would give an error about its options.
 */
export type KnownPath<Paths, Path, Verb extends string> =
  SpecPath<Paths, Path> extends PathsWith<Paths, Verb> ? Path : PathsWith<Paths, Verb>;

/** The generator has already folded a path's own parameters into each of its operations. */
export type ParametersIn<Operation, Place> = Member<Member<Operation, 'parameters'>, Place>;

/** A media type without its parameters, such as `charset`. */
export type Essence<MediaType> = MediaType extends `${infer Bare};${string}` ? Bare : MediaType;

/** A wildcard counts, since some frameworks write one for every JSON body. */
export type JsonMediaType = `${string}/json` | `${string}+json` | '*/*' | 'application/*';

/** What a `content` map has for the media types that are `Wanted`, or else `never`. */
export type ContentIn<Content, Wanted, MediaType = keyof Content> = MediaType extends keyof Content
  ? Essence<MediaType> extends Wanted
    ? Content[MediaType]
    : never
  : never;

export type JsonIn<Content> = ContentIn<Content, JsonMediaType>;
