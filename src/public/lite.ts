export * from './client/common.js';
export { createClient } from './client/lite.js';
export { paginate } from './client/lite-paginate.js';
export type {
  LiteCallOptions,
  LiteClient,
  LiteClientOptions,
  LiteOpenApiClient,
} from './client/lite-types.js';
