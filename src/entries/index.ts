export { type DefinedProblem, defineProblem, type ProblemClass } from '../base/define-problem.js';
export {
  AbortError,
  DecodeError,
  IntentError,
  NetworkError,
  type Outcome,
  PaginationError,
  ProblemError,
  RequestError,
  TimeoutError,
} from '../base/errors.js';
export type { Schema } from '../base/schema.js';
export type { IntentInfo, Intents } from '../features/intents/intents.js';
export type {
  AttemptEvent,
  Auth,
  AuthContext,
  CallOptions,
  ClientOptions,
  IdempotencyOptions,
  Query,
  RetryEvent,
  RetryOptions,
  SettledEvent,
} from '../features/options.js';
export { byCursor, type CursorOptions } from '../features/pagination/by-cursor.js';
export { byLink, type LinkOptions } from '../features/pagination/by-link.js';
export {
  byOffset,
  byPage,
  type OffsetOptions,
  type PageNumberOptions,
} from '../features/pagination/by-number.js';
export type { Paginated, PaginateOptions } from '../features/pagination/paginate.js';
export type { PageStyle } from '../features/pagination/style.js';
export type { Page } from '../features/pagination/walk.js';
export type { FieldError } from '../http/response/field-errors.js';
export type { Transport } from '../http/transport.js';
export { isIdempotent, isSafe } from '../policy/methods.js';
export { memoryStore } from '../stores/memory/memory.js';
export type { Store } from '../stores/store.js';
export { createClient } from './client/client.js';
export type { Client, Result } from './client/types.js';
export type { OpenApiClient } from './openapi/client.js';
