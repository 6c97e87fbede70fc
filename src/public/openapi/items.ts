import type { IfNever, Member } from './spec.js';

// The rules of `findItems`, for the compiler.

/** The items of a page with no `items` option, or `never` where they would not be found. */
export type DefaultItem<Body> = Body extends readonly (infer Item)[]
  ? Item
  : IfNever<DefaultName<Body>, IsOpen<Body> extends true ? unknown : never, ItemIn<Body, DefaultName<Body>>>;

/** As at run time, dots lead into nested objects unless a member has that exact name. */
export type ItemIn<Body, Name> = Body extends unknown
  ? Name extends keyof Body
    ? ElementOf<Body[Name]>
    : Name extends `${infer Outer}.${infer Rest}`
      ? ItemIn<Member<Body, Outer>, Rest>
      : never
  : never;

export type ElementOf<List> = unknown extends List
  ? unknown
  : List extends readonly (infer Item)[]
    ? Item
    : never;

/** The top-level members that the `items` option may name. */
export type ListName<Body> = Body extends readonly unknown[]
  ? never
  : IsOpen<Body> extends true
    ? string
    : DeclaredLists<Body>;

/** Whether the body may have members that the spec does not name. */
type IsOpen<Body> = unknown extends Body ? true : string extends keyof Body ? true : false;

/** The members that the spec names and that may hold an array. */
type DeclaredLists<Body> = keyof {
  [Name in keyof Body as string extends Name ? never : IfNever<ElementOf<Body[Name]>, never, Name>]: Name;
} &
  string;

type DefaultName<
  Body,
  Names = Exclude<DeclaredLists<Body>, 'errors' | 'error' | LinkLists<Body>>,
> = 'data' extends Names
  ? 'data'
  : 'items' extends Names
    ? 'items'
    : IfNever<ListsInData<Member<Body, 'data'>>, Sole<Names>, never>;

/** `links: [{ rel, href }]` is about the page, and is not its items. */
type LinkLists<Body, Name = 'link' | 'links' | '_links'> = Name extends keyof Body
  ? IfNever<Extract<keyof ElementOf<Body[Name]>, 'rel' | 'relation'>, never, Name>
  : never;

/** Beside a `data` that holds a list of its own, an array is more likely to be warnings. */
type ListsInData<Data> = Data extends object ? DeclaredLists<Data> : never;

/** `never` for a union of several. */
type Sole<All, One = All> = One extends unknown ? ([All] extends [One] ? One : never) : never;
