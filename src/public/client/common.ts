// What `surefetch` and `surefetch/lite` both export.
export type { Bytes } from '../../base/bytes.js';
export { type CallPromise, type Caught, catching, type StatuslessError } from '../../base/catching.js';
export { type DefinedProblem, defineProblem, type ProblemClass } from '../../base/define-problem.js';
export {
  AbortError,
  DecodeError,
  type FieldError,
  IntentError,
  NetworkError,
  type Outcome,
  PaginationError,
  ProblemError,
  RequestError,
  type RequestErrorInit,
  TimeoutError,
} from '../../base/errors.js';
export type { JsonObject } from '../../base/json.js';
export type { Schema } from '../../base/schema.js';
export type {
  AttemptEvent,
  AttemptRequest,
  Context,
  Next,
  Plugin,
  PluginRequest,
  Result,
  RetryEvent,
  SettledEvent,
} from '../../core/call/hooks.js';
export type { Body, BodyAs } from '../../core/options/call-options.js';
export type { RetryOptions } from '../../core/options/client-options.js';
export type { Part } from '../../core/options/part.js';
export type { Auth, AuthContext } from '../../features/auth/options.js';
export type { IntentInfo, Intents } from '../../features/intents/intents.js';
export type { IdempotencyOptions } from '../../features/keys/options.js';
export { byCursor, type CursorOptions } from '../../features/pagination/by-cursor.js';
export { byLink, type LinkOptions } from '../../features/pagination/by-link.js';
export {
  byOffset,
  byPage,
  type OffsetOptions,
  type PageNumberOptions,
} from '../../features/pagination/by-number.js';
export type { Page } from '../../features/pagination/page-loader.js';
export type { Paginated, PaginateOptions } from '../../features/pagination/paginate.js';
export type {
  Pager,
  PageStyle,
  ReceivedPage,
  Search,
  Selector,
  Step,
} from '../../features/pagination/style.js';
export { debug } from '../../features/plugins/debug.js';
export type { CheckAnswer, CheckRequest, Reconcile } from '../../features/reconcile/options.js';
export type { Progress } from '../../features/streams/part/progress.js';
export type { ArrayFormat, Fields } from '../../http/request/fields.js';
export type { HeadersInput } from '../../http/request/headers.js';
export type { Params } from '../../http/request/params.js';
export type { Query } from '../../http/request/query.js';
export type {
  ByteCount,
  Exchange,
  Payload,
  ResponseHead,
  Transport,
  TransportRequest,
} from '../../http/transport.js';
export { isIdempotent, isSafe } from '../../policy/methods.js';
export { memoryStore } from '../../stores/memory/memory.js';
export type * from '../../stores/store.js';
export type { OpenApiOptions, OpenApiRequest, OpenApiVerb } from '../openapi/client.js';
export type { OpenApiObject } from '../openapi/markers.js';
export type { OpenApiPaginate, Walk } from '../openapi/paginate.js';
export type { ListedProblem, UnlistedProblem } from '../openapi/problems.js';
export type { Verb } from './types.js';
