import { NetworkError } from '../base/errors.js';
import { Failure } from '../base/failure.js';
import { errorCode, isPermanent } from '../http/socket-errors.js';

/** A transport's own failure, such as a content coding that it cannot undo, passes through. */
export function networkFailure(cause: unknown): Failure {
  if (cause instanceof Failure) return cause;
  const code = errorCode(cause);
  const failure = new Failure(NetworkError, `failed on the network${code && ` (${code})`}`, { cause });
  failure.transient = !isPermanent(cause);
  return failure;
}
