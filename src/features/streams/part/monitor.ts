import { within } from '../../../base/limits.js';
import type {
  ByteCount,
  Exchange,
  Payload,
  ResponseHead,
  Transport,
  TransportRequest,
} from '../../../http/transport.js';
import { isSuccess } from '../../../policy/classify.js';
import { IdleTimer, idleMsOf } from './idle.js';
import type { StreamsCall } from './options.js';
import { reportProgress, sizeOf } from './progress.js';

/** Adds progress and `idleTimeout` to a transport. For `as: 'stream'`, `receiveStream` takes over at the body. */
export function monitor(call: StreamsCall, transport: Transport): Transport {
  const { idleTimeout, timeout, deadline, onUploadProgress, onDownloadProgress } = call.settings;
  // By default the other limits end first, and most calls report no progress.
  const isNeeded = idleTimeout.ms < Math.min(timeout, deadline) || onUploadProgress || onDownloadProgress;
  return isNeeded ? (request) => openMonitored(call, transport, request) : transport;
}

function openMonitored(call: StreamsCall, transport: Transport, request: TransportRequest): Exchange {
  const { idleTimeout, onUploadProgress, onDownloadProgress } = call.settings;
  const idle = new IdleTimer(idleMsOf(call));
  const unlessIdle = <T>(work: Promise<T>): Promise<T> =>
    within({ ...call.limits, signals: [idle], endsAt: Infinity }, work).finally(() => idle.stop());
  let head: ResponseHead | undefined;
  let hasEnded = false;
  const end = (): void => {
    hasEnded = true;
    idle.stop();
  };

  // Only a stated `idleTimeout` limits the wait for headers: the default must not undercut a long `timeout`.
  const restartWaitForHead = (): void => {
    if (idleTimeout.isStated) idle.restart();
  };
  const reportUpload = ({ loaded, total }: ByteCount): void => {
    // A late report would be taken for the next attempt's.
    if (hasEnded || !onUploadProgress) return;
    restartWaitForHead();
    reportProgress(onUploadProgress, loaded, total, call.context);
  };
  const exchange = transport({ ...request, onUploadProgress: onUploadProgress && reportUpload });
  // Without progress reports, nothing shows when a long body has been sent. So silence is not yet a stall.
  if (onUploadProgress || fitsSocketBuffer(request.body)) restartWaitForHead();

  return {
    head: unlessIdle(exchange.head).then((received) => (head = received)),
    async read(take) {
      let size = 0;
      idle.restart();
      const reading = exchange.read((chunk) => {
        if (hasEnded) return false;
        idle.restart();
        size += chunk.length;
        if (onDownloadProgress && head && isSuccess(head.status))
          reportProgress(onDownloadProgress, size, sizeOf(head), call.context);
        return take(chunk);
      });
      await unlessIdle(Promise.resolve(reading)).finally(end);
    },
    stream() {
      end();
      return exchange.stream();
    },
    cancel(reason) {
      end();
      exchange.cancel(reason);
      // This ends the waits above even if the transport does not.
      idle.cancel(call.limits.overrun());
    },
    neverLeft: (error) => !idle.aborted && exchange.neverLeft(error),
  };
}

/** Such a body is sent at once. A Blob or a stream has no `length`, and is assumed not to fit. */
function fitsSocketBuffer(payload: Payload = ''): boolean {
  return ((payload as { length?: number }).length ?? Infinity) <= 2 ** 16;
}
