import type { IdempotencyOptions } from '../../features/keys/options.js';
import type { CallOptions, ClientOptions } from '../../features/options.js';
import type { OpenApiClient } from '../openapi/client.js';
import type { Verbs } from './types.js';

interface LeftOut {
  /** Declares that the server honours idempotency keys, so writes get one. @default false */
  idempotency?: boolean | Omit<IdempotencyOptions, 'reserve'> | undefined;
}

export interface LiteClientOptions extends Omit<ClientOptions, 'idempotency'>, LeftOut {}

export interface LiteCallOptions extends Omit<CallOptions, 'intent' | 'idempotency'>, LeftOut {}

export interface LiteClient extends Verbs<LiteCallOptions> {
  /** Derives a client that shares this one's retry budget and rate limits. */
  extend(options: LiteClientOptions): LiteClient;
}

export interface LiteOpenApiClient<Paths>
  extends Omit<OpenApiClient<Paths>, 'paginate' | 'intents' | 'extend'> {
  /** Derives a client that shares this one's retry budget and rate limits. */
  extend(options: LiteClientOptions): LiteOpenApiClient<Paths>;
}

export type LiteClientFor<Paths> = unknown extends Paths
  ? LiteClient
  : [Paths] extends [infer Spec]
    ? LiteOpenApiClient<Spec>
    : never;
