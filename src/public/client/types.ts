import type { Schema } from '../../base/schema.js';
import type { Result } from '../../core/call/hooks.js';
import type { BodyAs } from '../../core/options/call-options.js';
import type { Intents } from '../../features/intents/intents.js';
import type { CallOptions, ClientOptions } from '../../features/options.js';
import type { Paginated, PaginateOptions } from '../../features/pagination/paginate.js';
import type { OpenApiClient } from '../openapi/client.js';
import type { AlreadyDeleted } from '../openapi/output.js';

type Path = string | URL;

/**
 * Makes a call and resolves to its data.
 * @throws TypeError for a bad option, with nothing sent, and otherwise a `RequestError`.
 */
export interface Verb<Absent = never, Options = CallOptions> {
  <Data>(path: Path, options: Options & { schema: Schema<Data> }): Promise<Data | Absent>;
  <As extends keyof BodyAs>(path: Path, options: Options & { as: As }): Promise<BodyAs[As] | Absent>;
  <Data = unknown>(path: Path, options?: Options): Promise<NoInfer<Data>>;
}

/** `Spec` keeps `Paths` from being inferred backwards, which would spoil `ReturnType<typeof createClient>`. */
export type ClientFor<Paths> = unknown extends Paths
  ? Client
  : [Paths] extends [infer Spec]
    ? OpenApiClient<Spec>
    : never;

/** The methods that make one call. Data is `unknown` until a type argument, `as` or a schema says otherwise. */
export interface Verbs<Options> {
  get: Verb<never, Options>;
  head: Verb<never, Options>;
  options: Verb<never, Options>;
  post: Verb<never, Options>;
  put: Verb<never, Options>;
  patch: Verb<never, Options>;
  delete: Verb<AlreadyDeleted<'DELETE'>, Options>;

  /** Makes a call with any method, and resolves to the data with the response's status and headers. */
  request<Data, Method extends string = string>(
    method: Method,
    path: Path,
    options: Options & { schema: Schema<Data> },
  ): Promise<Result<Data | AlreadyDeleted<Method>>>;
  request<As extends keyof BodyAs, Method extends string = string>(
    method: Method,
    path: Path,
    options: Options & { as: As },
  ): Promise<Result<BodyAs[As] | AlreadyDeleted<Method>>>;
  request<Data = unknown>(method: string, path: Path, options?: Options): Promise<Result<NoInfer<Data>>>;
}

/** A client with no spec. */
export interface Client extends Verbs<CallOptions> {
  /** Pages through a list. A `schema` checks each item. */
  paginate<Item>(path: Path, options: PaginateOptions & { schema: Schema<Item> }): Paginated<Item>;
  paginate<Item = unknown>(path: Path, options?: PaginateOptions): Paginated<NoInfer<Item>>;

  /** Derives a client that shares this one's retry budget and rate limits. */
  extend(options: ClientOptions): Client;
  readonly intents: Intents;
}
