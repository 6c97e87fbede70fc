// With `--read-write-markers`, openapi-typescript wraps the type of each `readOnly` and `writeOnly` property.
import type { IfNever } from './spec.js';

type ReadOnly<Value = unknown> = { readonly $read: Value };
type WriteOnly<Value = unknown> = { readonly $write: Value };

/** A schema as a request has it: without its `readOnly` properties. */
export type InRequest<Schema> = Unmarked<Schema, ReadOnly>;

/** A schema as a response has it: without its `writeOnly` properties. */
export type InResponse<Schema> = Unmarked<Schema, WriteOnly>;

/** Drops each property that has the marker `Dropped`, at any depth, and unwraps the others. */
type Unmarked<Schema, Dropped> = Schema extends string | number | boolean | Date | Blob
  ? Schema
  : Schema extends ReadOnly<infer Value> | WriteOnly<infer Value>
    ? Unmarked<Value, Dropped>
    : Schema extends readonly unknown[]
      ? UnmarkedList<Schema, Dropped>
      : Schema extends object
        ? {
            [Name in keyof Schema as IfNever<Extract<Schema[Name], Dropped>, Name, never>]: Unmarked<
              Schema[Name],
              Dropped
            >;
          }
        : Schema;

/** Only a tuple is mapped. Mapping an array is not lazy, so it would never end for a recursive schema. */
type UnmarkedList<List extends readonly unknown[], Dropped> = List[number][] extends List
  ? List extends unknown[]
    ? Unmarked<List[number], Dropped>[]
    : readonly Unmarked<List[number], Dropped>[]
  : { [Index in keyof List]: Unmarked<List[Index], Dropped> };
