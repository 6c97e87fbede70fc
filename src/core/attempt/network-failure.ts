import { NetworkError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { membersOf } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import { errorCode, isPermanent } from '../../http/socket-errors.js';

/** A transport's own failure, such as a content coding that it cannot undo, passes through. */
export function networkFailure(cause: unknown): Failure {
  if (cause instanceof Failure) return cause;
  // `fetch` wraps the failure of its dispatcher in an error of its own.
  const wrapped = membersOf(cause).cause;
  if (wrapped instanceof Failure) return wrapped;
  dropQueries(cause);
  const code = errorCode(cause);
  const failure = new Failure(NetworkError, `failed on the network${code && ` (${code})`}`, { cause });
  failure.transient = !isPermanent(cause);
  return failure;
}

/** Some runtimes put the whole URL in their error, and some loggers print the message and stack of a cause. */
function dropQueries(cause: unknown): void {
  for (const part of ['message', 'stack'] as const) {
    // An error that cannot be changed, such as a DOMException, is left as it is.
    quietly(() => {
      const error = cause as Required<Error>;
      error[part] = error[part].replace(/(https?:\/\/[^\s?]*)\?[^\s)"]*/g, '$1');
    });
  }
}
