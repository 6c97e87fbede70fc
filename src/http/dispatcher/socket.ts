// When a connection without keep-alive ends or is reset, undici 6 reports even a partial body as complete.
// Only the socket shows what happened, and only a diagnostics channel exposes the socket.
import type { Socket } from 'node:net';
import type { ResponseHead } from '../transport.js';

interface WantsSocket {
  socket: Socket | undefined;
}

let waiting: WantsSocket | undefined;
let isSubscribed = false;

/** Call it from `onConnect`. undici publishes the socket right after that, in the same turn. */
export function awaitSocket(handler: WantsSocket): void {
  waiting = handler;
  if (isSubscribed) return;
  isSubscribed = true;
  process.getBuiltinModule('node:diagnostics_channel').subscribe('undici:client:sendHeaders', (message) => {
    if (waiting) waiting.socket = (message as WantsSocket).socket;
    waiting = undefined;
  });
}

/** A mock or a cache responds without a socket, and must not be given the next request's. */
export function forgetSocket(handler: WantsSocket): void {
  if (waiting === handler) waiting = undefined;
}

/** Whether a body that undici calls complete ended only because its connection did (RFC 9112 §8). */
export function endedWithSocket(socket: Socket, { header }: ResponseHead): boolean {
  const wasReset = (socket.errored as NodeJS.ErrnoException | null)?.code === 'ECONNRESET';
  if (!wasReset && !socket.readableEnded) return false;
  // A last chunk would have completed the body while the socket was still open.
  if (/chunked/i.test(header('transfer-encoding') ?? '')) return /close/i.test(header('connection') ?? '');
  // undici checks a length itself. With none, an orderly close is the proper end.
  return wasReset && header('content-length') === null;
}
