// With `--read-write-markers`, openapi-typescript wraps a `readOnly` property's type in `{ $read }`, and a
// `writeOnly` property's type in `{ $write }`.
import type { IfNever } from './spec.js';

type Marker = '$read' | '$write';

/** A schema as a request has it: without its `readOnly` properties. */
export type InRequest<Schema> = Unmarked<Schema, '$read'>;

/** A schema as a response has it: without its `writeOnly` properties. */
export type InResponse<Schema> = Unmarked<Schema, '$write'>;

type Unmarked<Schema, Dropped extends Marker> = Schema extends string | number | boolean | Date | Blob
  ? Schema
  : Schema extends { readonly $read: infer Value } | { readonly $write: infer Value }
    ? Unmarked<Value, Dropped>
    : Schema extends readonly unknown[]
      ? UnmarkedList<Schema, Dropped>
      : Schema extends object
        ? OpenApiObject<Schema, Dropped>
        : Schema;

/** An object of the spec, without the properties that have the marker `Dropped`, at any depth. */
export type OpenApiObject<Schema, Dropped extends Marker> = {
  [Name in keyof Schema as IfNever<Extract<Schema[Name], Record<Dropped, unknown>>, Name, never>]: Unmarked<
    Schema[Name],
    Dropped
  >;
};

/** Only a tuple is mapped. Mapping an array is not lazy, so it would never end for a recursive schema. */
type UnmarkedList<List extends readonly unknown[], Dropped extends Marker> = List[number][] extends List
  ? List extends unknown[]
    ? Unmarked<List[number], Dropped>[]
    : readonly Unmarked<List[number], Dropped>[]
  : { [Index in keyof List]: Unmarked<List[Index], Dropped> };
