export { createClient } from './client.js';
export type { Client, Result } from './client-types.js';
export { type DefinedProblem, defineProblem, type ProblemClass } from './errors/define-problem.js';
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
} from './errors/errors.js';
export type { FieldError } from './errors/field-errors.js';
export type { IntentInfo, Intents } from './keys/intents.js';
export type { OpenApiClient } from './openapi/client.js';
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
} from './options.js';
export { byCursor, type CursorOptions } from './pagination/by-cursor.js';
export { byLink, type LinkOptions } from './pagination/by-link.js';
export { byOffset, byPage, type OffsetOptions, type PageNumberOptions } from './pagination/by-number.js';
export type { Paginated, PaginateOptions } from './pagination/paginate.js';
export type { PageStyle } from './pagination/style.js';
export type { Page } from './pagination/walk.js';
export { isIdempotent, isSafe } from './policy/methods.js';
export type { Schema } from './schema.js';
export { memoryStore } from './stores/memory/memory.js';
export type { Store } from './stores/store.js';
export type { Transport } from './transport/transport.js';
