// What `surefetch` exports in every runtime, apart from `createClient`.
export type { CallOptions, ClientOptions } from '../../features/options.js';
export type { OpenApiClient } from '../openapi/client.js';
export * from './common.js';
export type { Client } from './types.js';
