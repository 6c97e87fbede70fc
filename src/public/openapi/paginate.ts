import type { Schema } from '../../base/schema.js';
import type { Paginated, PaginateOptions } from '../../features/pagination/paginate.js';
import type { Input, OptionsArgument } from './input.js';
import type { DefaultItem, ElementOf, ItemIn, ListName } from './items.js';
import type { Checked, DataOf } from './output.js';
import type { IfNever, KnownPath, OperationAt } from './spec.js';

export type PageMethod = 'GET' | 'POST';

export type AnyList = readonly unknown[] | null | undefined;

/** `Name` is what the `items` option names, and `List` what it returns. Either may be `never`. */
export type OpenApiPaginate<Paths> = <
  Path extends string,
  Verb extends PageMethod = 'GET',
  Name extends string = never,
  List extends AnyList = never,
  Checker extends Schema | undefined = undefined,
>(
  path: KnownPath<Paths, Path, PageMethod>,
  ...options: PaginateArguments<Paths, Path, Verb, Name, List, Checker>
) => Walk<Paths, Path, Verb, Name, List, Checker>;

export type PaginateArguments<Paths, Path, Verb extends string, Name, List, Checker> = OptionsArgument<
  Inputs<Paths, Path, Verb>,
  OpenApiPaginateOptions<PageAt<Paths, Path, Verb>, KnownMethod<Paths, Path, Verb>, Name, List, Checker>
>;

export type Walk<Paths, Path, Verb extends string, Name, List, Checker> = Paginated<
  Checked<Checker, ItemOf<PageAt<Paths, Path, Verb>, Name, List>>,
  PageAt<Paths, Path, Verb>
>;

interface OpenApiPaginateOptions<Page, Verb, Name, List, Checker>
  extends Omit<
    PaginateOptions,
    'params' | 'query' | 'json' | 'form' | 'body' | 'method' | 'items' | 'schema'
  > {
  /** Use POST for a search. It is retried like a read. @default 'GET' */
  method?: Verb | undefined;
  /** Where a page's items are. @default `data`, `items`, the body if it is an array, or its only array */
  items?:
    | KnownList<Page, Name>
    | ((body: Exclude<Page, undefined>, page: { readonly headers: Headers }) => List)
    | undefined;
  /** Any Standard Schema. It validates each item, and its type overrides the spec's. */
  schema?: Checker | undefined;
}

/** Like `KnownPath`, each of these is the caller's value if it is valid, and otherwise the valid values. */
type KnownList<Page, Name> = IfNever<ItemIn<Page, Name>, ListName<Page>, Name>;
type KnownMethod<Paths, Path, Verb extends string> = IfNever<
  OperationAt<Paths, Path, Verb>,
  Exclude<PageMethod, Verb>,
  Verb
>;

type PagedOperation<Paths, Path, Verb extends string> = OperationAt<
  Paths,
  Path,
  KnownMethod<Paths, Path, Verb>
>;

type PageAt<Paths, Path, Verb extends string> = DataOf<PagedOperation<Paths, Path, Verb>>;

/** The operation's input, with `method` and `items` required where their defaults would not work. */
type Inputs<Paths, Path, Verb extends string> = [PagedOperation<Paths, Path, Verb>] extends [never]
  ? unknown
  : Input<Path, PagedOperation<Paths, Path, Verb>> &
      IfNever<OperationAt<Paths, Path, 'GET'>, { method: string }, unknown> &
      IfNever<DefaultItem<PageAt<Paths, Path, Verb>>, { items: NonNullable<unknown> }, unknown>;

type ItemOf<Page, Name, List> = IfNever<
  Name | List,
  DefaultItem<Page>,
  OrUnknown<ItemIn<Page, Name> | ElementOf<List>>
>;

type OrUnknown<Item> = IfNever<Item, unknown, Item>;
