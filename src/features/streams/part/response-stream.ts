import type { Bytes } from '../../../base/bytes.js';
import { AbortError, DecodeError } from '../../../base/errors.js';
import { Failure, failingAs } from '../../../base/failure.js';
import { isTimeout, onAbort } from '../../../base/limits.js';
import { ignore } from '../../../base/quietly.js';
import { networkFailure } from '../../../core/attempt/network-failure.js';
import { checkIsWhole, MAX_ERROR_BYTES, readSuccess } from '../../../core/attempt/receive.js';
import type { Reception } from '../../../core/attempt/reception.js';
import { mediaTypeOf } from '../../../http/response/decode.js';
import { IdleTimer, idleMsOf } from './idle.js';
import type { StreamsCall } from './options.js';
import { reportProgress, sizeOf } from './progress.js';

/** The body of a successful response, as a stream. @throws Failure */
export async function receiveStream(
  call: StreamsCall,
  reception: Reception,
): Promise<ReadableStream<Uint8Array>> {
  if (mayBeRefusal(call, reception))
    return new Blob((await readSuccess(call, reception)) as Bytes[]).stream();
  const { request, head } = reception;
  // A page that the request's Accept rules out may be a captive portal or a login page, which proves no write.
  if (call.writes && mediaTypeOf(head).includes('html') && !/html|\*/.test(request.headers.accept ?? '*'))
    throw Object.assign(new Failure(DecodeError, 'got HTML, which its Accept rules out'), { html: true });
  return openStream(call, reception);
}

/** `isRefusal` cannot judge a stream. So JSON is read whole first if it is short, replaces events, or is for an SDK. */
function mayBeRefusal({ settings }: StreamsCall, { request, head }: Reception): boolean {
  const isShort = Number(head.header('content-length') ?? Infinity) <= MAX_ERROR_BYTES;
  const wantsEvents = request.headers.accept === 'text/event-stream';
  const mayReadWhole = isShort || wantsEvents || !!settings.readsErrorsWhole;
  return !!settings.isRefusal && mayReadWhole && /[/+]json$/.test(mediaTypeOf(head));
}

/**
 * A body that the caller reads after the call has ended. Its signals and `idleTimeout` still apply. Time that
 * the caller spends between reads does not count as idle.
 */
function openStream(call: StreamsCall, reception: Reception): ReadableStream<Uint8Array> {
  const { settings, limits, context } = call;
  const { exchange, head, toError } = reception;
  const reader = exchange.stream().getReader();
  const idle = new IdleTimer(idleMsOf(call));
  let output: ReadableStreamDefaultController<Uint8Array>;
  let size = 0;

  const stopListening = onAbort([...limits.signals, idle], (reason) =>
    fail(failingAs(AbortError, 'was aborted')(reason)),
  );
  const cancel = (reason?: Failure): void => {
    idle.stop();
    stopListening();
    // Firefox frees a cancelled body's connection only on an abort, and a mock's body ignores an abort.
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
          checkIsWhole(reception, size);
          stopListening();
          output.close();
        } else {
          output.enqueue(value);
          size += value.length;
          if (settings.onDownloadProgress)
            reportProgress(settings.onDownloadProgress, size, sizeOf(head), context);
        }
      } catch (cause) {
        fail(networkFailure(cause));
      }
    },
    cancel: () => cancel(),
  });
}
