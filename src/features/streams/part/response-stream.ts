import { AbortError, type RequestError } from '../../../base/errors.js';
import { type Failure, failingAs } from '../../../base/failure.js';
import { isTimeout, onAbort } from '../../../base/limits.js';
import { ignore } from '../../../base/quietly.js';
import { networkFailure } from '../../../core/attempt/network-failure.js';
import type { Call } from '../../../core/call/call.js';
import type { Exchange } from '../../../http/transport.js';
import { IdleTimer } from './idle.js';

interface StreamHooks {
  /** Gets the size so far. */
  onBytes(size: number): void;
  /** @throws Failure if a body of this size cannot be whole. */
  checkEnd(size: number): void;
  toError(failure: Failure): RequestError;
}

const signalFailure = failingAs(AbortError, 'was aborted');

/**
 * A body that the caller reads after the call has ended. Its signals and `idleTimeout` go on applying, and
 * time that the caller spends between reads is no wait for bytes.
 */
export function openStream(
  { settings, limits }: Call,
  exchange: Exchange,
  { onBytes, checkEnd, toError }: StreamHooks,
): ReadableStream<Uint8Array> {
  const reader = exchange.stream().getReader();
  const idle = new IdleTimer(settings.idleTimeout.ms);
  let output: ReadableStreamDefaultController<Uint8Array>;
  let size = 0;

  const stopListening = onAbort([...limits.signals, idle], (reason) => fail(signalFailure(reason)));
  const cancel = (reason?: Failure): void => {
    idle.stop();
    stopListening();
    // Firefox frees a cancelled body's connection only on an abort, and a mock's body heeds no abort.
    exchange.cancel(reason);
    reader.cancel().catch(ignore);
  };
  const fail = (failure: Failure): void => {
    output.error(toError(failure));
    cancel(isTimeout(failure) ? failure : undefined);
  };

  return new ReadableStream({
    start(controller) {
      output = controller;
    },
    async pull() {
      try {
        let value: Uint8Array | undefined;
        do {
          idle.restart();
          ({ value } = await reader.read());
        } while (value?.length === 0);
        idle.stop();
        if (!value) {
          checkEnd(size);
          stopListening();
          output.close();
        } else {
          output.enqueue(value);
          size += value.length;
          onBytes(size);
        }
      } catch (cause) {
        fail(networkFailure(cause));
      }
    },
    cancel: () => cancel(),
  });
}
