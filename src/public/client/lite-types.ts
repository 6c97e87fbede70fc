import type { CallOptions, ClientOptions } from '../../features/options.js';
import type { OpenApiClient } from '../openapi/client.js';
import type { Client } from './types.js';

/** The same as the full client's. An option whose part is not in `use` is a TypeError at run time. */
export type LiteClientOptions = ClientOptions;

export type LiteCallOptions = CallOptions;

export interface LiteClient extends Omit<Client, 'paginate' | 'extend'> {
  /** Derives a client that has this one's parts, and shares its retry budget and rate limits. */
  extend(options: LiteClientOptions): LiteClient;
}

export interface LiteOpenApiClient<Paths> extends Omit<OpenApiClient<Paths>, 'paginate' | 'extend'> {
  /** Derives a client that has this one's parts, and shares its retry budget and rate limits. */
  extend(options: LiteClientOptions): LiteOpenApiClient<Paths>;
}

export type LiteClientFor<Paths> = unknown extends Paths
  ? LiteClient
  : [Paths] extends [infer Spec]
    ? LiteOpenApiClient<Spec>
    : never;
