import { type Bytes, isA } from '../../base/bytes.js';
import * as is from '../../base/checks.js';
import type { OptionTable } from '../../base/option-table.js';
import type { Schema } from '../../base/schema.js';
import type { Fields } from '../../http/request/fields.js';
import type { Params } from '../../http/request/params.js';

export type Body =
  | string
  | ArrayBuffer
  | ArrayBufferView
  | Blob
  | FormData
  | URLSearchParams
  | ReadableStream<Uint8Array>
  | AsyncIterable<Uint8Array>;

/** What each value of `as`, other than `'json'`, resolves to. */
export interface BodyAs {
  text: string;
  bytes: Bytes;
  blob: Blob;
  stream: ReadableStream<Uint8Array>;
}

/** The options that the core reads, and that only a call can have. */
export interface CoreCallOptions {
  /** Fills each `{name}` in the path, as one encoded segment. A `{+name}` keeps its slashes. */
  params?: Params | undefined;
  /** Serialised once, so that every attempt sends the same bytes. */
  json?: unknown;
  /** Sent URL-encoded, with nested objects in brackets: `metadata[order]=7`. For files, put FormData in `body`. */
  form?: Fields | undefined;
  /** Copied once, like `json`. A stream is sent once and never retried. */
  body?: Body | null | undefined;
  /** With `'stream'`, only signals and `idleTimeout` apply after the headers. Lite needs `withStreams` for it. @default 'json' */
  as?: 'json' | keyof BodyAs | undefined;
  /** Any Standard Schema. It validates the data and gives its type. */
  schema?: Schema | undefined;
  /** This POST only reads: it is retried like a GET, with no key. @default false */
  safe?: boolean | undefined;
}

/** A Blob or a promise has no fields to list, and would be sent as an empty form. */
const FORM: is.Rule = [
  'an object of fields (FormData goes in body)',
  (value) => Object.prototype.toString.call(value) === '[object Object]' || isA('URLSearchParams', value),
];

export const CORE_CALL_OPTIONS: OptionTable<CoreCallOptions> = {
  params: { rule: is.object },
  json: { rule: is.anything },
  form: { rule: FORM },
  body: { rule: is.anything },
  as: { rule: is.oneOf('json', 'text', 'bytes', 'blob', 'stream') },
  schema: { rule: is.schema },
  safe: { rule: is.flag },
};

export function expectsJson({ as = 'json' }: CoreCallOptions): boolean {
  return as === 'json';
}
