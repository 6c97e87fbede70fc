import type { Schema } from '../../base/schema.js';
import { settingsOf } from '../../features/options.js';
import {
  type Paginated,
  type PaginateOptions,
  paginate as paginateWith,
} from '../../features/pagination/paginate.js';
import type { OpenApiClient } from '../openapi/client.js';
import type { AnyList, PageMethod, PaginateArguments, Walk } from '../openapi/paginate.js';
import type { KnownPath } from '../openapi/spec.js';
import type { LiteClient, LiteOpenApiClient } from './lite-types.js';
import type { Client } from './types.js';

/**
 * Pages through a list, as `api.paginate` does on the full client. A `schema` checks each item.
 * @throws TypeError that names a bad option.
 */
export function paginate<Item>(
  api: LiteClient | Client,
  path: string | URL,
  options: PaginateOptions & { schema: Schema<Item> },
): Paginated<Item>;
export function paginate<Item = unknown>(
  api: LiteClient | Client,
  path: string | URL,
  options?: PaginateOptions,
): Paginated<NoInfer<Item>>;
export function paginate<
  Paths,
  Path extends string,
  Verb extends PageMethod = 'GET',
  Name extends string = never,
  List extends AnyList = never,
  Checker extends Schema | undefined = undefined,
>(
  api: LiteOpenApiClient<Paths> | OpenApiClient<Paths>,
  path: KnownPath<Paths, Path, PageMethod>,
  ...options: PaginateArguments<Paths, Path, Verb, Name, List, Checker>
): Walk<Paths, Path, Verb, Name, List, Checker>;
export function paginate(api: object, path: unknown, options?: unknown): Paginated<unknown> {
  // The casts are safe, since it checks its own arguments.
  return paginateWith(settingsOf(api), path as string, options as PaginateOptions | undefined);
}
