export * from './client/common.js';
export { createClient } from './client/lite.js';
export type {
  LiteCallOptions,
  LiteClient,
  LiteClientOptions,
  LiteOpenApiClient,
} from './client/lite-types.js';
