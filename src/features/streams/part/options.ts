import * as is from '../../../base/checks.js';
import type { OptionTable, Resolved } from '../../../base/option-table.js';
import type { Call, Settings } from '../../../core/call/call.js';
import type { Progress } from './progress.js';

export interface StreamsOptions {
  /**
   * The longest wait for the next bytes of a response, also in a stream. Lite needs `withStreams`.
   * @default 300_000, plus a second for each 10 kB that is sent
   */
  idleTimeout?: number | undefined;
  /** Called as a successful response's body arrives. It restarts with each attempt. Lite needs `withStreams`. */
  onDownloadProgress?: ((progress: Progress) => void) | undefined;
  /**
   * Called as the request's body is sent. It restarts with each attempt. A browser needs `xhrTransport()`, and
   * lite needs `withStreams`.
   */
  onUploadProgress?: ((progress: Progress) => void) | undefined;
}

interface StreamsDefaults {
  /** `isStated` tells a caller's limit from the default. */
  idleTimeout: { ms: number; isStated: boolean };
}

export type StreamsSettings = Resolved<StreamsOptions, StreamsDefaults>;

export type StreamsCall = Call<Settings & StreamsSettings>;

export const STREAMS_OPTIONS: OptionTable<StreamsOptions, StreamsDefaults> = {
  idleTimeout: {
    rule: is.positive,
    default: { ms: 300_000, isStated: false },
    merge: (_, ms) => ({ ms, isStated: true }),
  },
  onDownloadProgress: { rule: is.callback },
  onUploadProgress: { rule: is.callback },
};
