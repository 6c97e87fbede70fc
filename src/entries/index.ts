export type { IntentInfo, Intents } from '../features/intents/intents.js';
export type { CallOptions, ClientOptions } from '../features/options.js';
export { byCursor, type CursorOptions } from '../features/pagination/by-cursor.js';
export { byLink, type LinkOptions } from '../features/pagination/by-link.js';
export {
  byOffset,
  byPage,
  type OffsetOptions,
  type PageNumberOptions,
} from '../features/pagination/by-number.js';
export type { Paginated, PaginateOptions } from '../features/pagination/paginate.js';
export type { Pager, PageStyle, ReceivedPage, Search, Selector, Step } from '../features/pagination/style.js';
export type { Page } from '../features/pagination/walk.js';
export { memoryStore } from '../stores/memory/memory.js';
export type * from '../stores/store.js';
export { createClient } from './client/client.js';
export * from './client/common.js';
export type { Client } from './client/types.js';
export type { OpenApiClient } from './openapi/client.js';
