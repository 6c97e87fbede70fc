export type { IntentInfo, Intents } from '../features/intents/intents.js';
export type { CallOptions, ClientOptions } from '../features/options.js';
export { createClient } from './client/client.js';
export * from './client/common.js';
export type { Client } from './client/types.js';
export type { OpenApiClient } from './openapi/client.js';
