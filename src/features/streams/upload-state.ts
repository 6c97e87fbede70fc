import * as is from '../../base/checks.js';
import type { Outcome } from '../../base/errors.js';
import type { Members } from '../../base/types.js';
import type { Guard } from '../../core/call/guard.js';
import type { Report } from '../../core/outcome/report.js';
import { parseUrl } from '../../http/request/url.js';

// What `upload` and the outbox both know of an upload. It is a separate file so that the outbox does not bundle tus.

/** The options that `upload` and an entry's `resumable` share. */
export interface TusOptions {
  /** Sent as `Upload-Metadata`, such as `{ filename, filetype }`. */
  metadata?: Members<string | undefined> | undefined;
  /**
   * The size in bytes of each chunk but the last.
   * @default 16 MiB, and less after a 413 or after three dropped connections in a row with no progress
   */
  chunkSize?: number | undefined;
  /**
   * Other origins on which the upload's URL may lie, such as `['https://upload.example.com']`.
   * They get no credentials, and none of the client's or the call's headers or query.
   */
  origins?: readonly string[] | undefined;
}

const RULES: is.Rules<TusOptions> = {
  metadata: is.object,
  chunkSize: is.countAbove0,
  origins: [
    "an array of origins such as 'https://example.com'",
    (given) => Array.isArray(given) && given.every(isOrigin),
  ],
};

/** @throws TypeError that names the option at fault, after `prefix`. */
export function checkTusOptions(prefix: string, options: TusOptions): TusOptions {
  const checked = is.checkAll(prefix, options, RULES);
  for (const [name, value] of Object.entries(checked.metadata ?? {})) {
    if (value === undefined) continue;
    if (!/^[!-~]+$/.test(name) || name.includes(','))
      is.refuse(`A name in ${prefix}metadata must be ASCII, with no space or comma.`);
    if (typeof value !== 'string') is.refuse(`${prefix}metadata.${name} must be a string.`);
  }
  return checked;
}

function isOrigin(given: unknown): boolean {
  const url = /^https?:\/\/[^*]+$/i.test(`${given}`) && parseUrl(`${given}`);
  return !!url && url.href === `${url.origin}/`;
}

/** How far an upload has come. An outbox entry stores it. */
export interface UploadState {
  readonly url?: string | undefined;
  /**
   * The last chunk makes the server finish the upload. Creating an empty file is its last chunk.
   * - `'not-applied'`: it was never sent, or was rejected. Only then may the upload start again.
   * - `'unknown'`: it is in doubt. This is stored before the chunk is sent.
   * - `'applied'`: the upload is finished.
   */
  readonly lastChunk: Outcome;
  /** The status that rejected the last chunk, until the server shows that bytes are still missing. */
  readonly rejectedWith?: number | undefined;
}

/** What an upload needs of the outbox entry that it is sent for. */
export interface UploadEntry {
  readonly id: string;
  readonly state: UploadState;
  /** Asked before each request. */
  readonly guard: Guard;
  /** Resolves once the state is stored. */
  save(state: UploadState): Promise<unknown>;
  onReport(report: Report): void;
}

/** The option under which the outbox passes an `UploadEntry` to `upload`. */
export const ENTRY = Symbol('surefetch.entry');

export interface ForEntry {
  readonly [ENTRY]?: UploadEntry;
}
