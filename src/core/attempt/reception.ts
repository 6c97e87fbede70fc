import type { RequestError } from '../../base/errors.js';
import type { Failure } from '../../base/failure.js';
import type { Limits } from '../../base/limits.js';
import type { HeaderChanges } from '../../http/request/headers.js';
import type { Outgoing } from '../../http/request/request.js';
import type { Exchange, ResponseHead } from '../../http/transport.js';

/** What an attempt knows from the call's earlier steps. */
export interface AttemptTerms {
  readonly credentials: HeaderChanges | undefined;
  /** The request is a write, and not the fetch of an earlier 303's target. */
  readonly writes: boolean;
  /** An earlier attempt may have been applied. */
  readonly mayBeApplied: boolean;
  /** Makes the error for a stream that fails after the call has ended. */
  readonly toError: (failure: Failure) => RequestError;
}

/** A response whose headers have arrived, and its request. */
export interface Reception extends AttemptTerms {
  readonly request: Outgoing;
  readonly exchange: Exchange;
  readonly head: ResponseHead;
  /** The attempt's limits, which are tighter than the call's. */
  readonly limits: Limits;
}
