// Over HTTP/1, aborting a request closes its connection. Over HTTP/2 that resets one stream, and the next
// request reuses the connection, even if it is broken.
import type { ClientHttp2Session } from 'node:http2';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { ignore, quietly } from '../../base/quietly.js';
import { afterPendingIo } from './turn.js';

export function isHttp2(socket: Socket): boolean {
  return (socket as Partial<TLSSocket>).alpnProtocol === 'h2';
}

/** undici publishes only the socket, and keeps the session on it under a symbol. */
function sessionOf(socket: Socket): ClientHttp2Session | undefined {
  const key = Object.getOwnPropertySymbols(socket).find(({ description }) => description === 'http2Session');
  return key && Reflect.get(socket, key);
}

/** Long enough for an idle connection to close. One that carries a feed may never do so. */
const CLOSE_WAIT_MS = 100;

/** Stops new requests on an HTTP/2 connection. It closes when its open requests have finished. */
export async function closeSession(socket: Socket): Promise<void> {
  const session = sessionOf(socket);
  if (!session || socket.destroyed) return;
  session.close();
  await new Promise((resolve) => {
    socket.once('close', resolve);
    process.getBuiltinModule('node:timers').setTimeout(resolve, CLOSE_WAIT_MS).unref();
  });
}

const MIN_PING_WAIT_MS = 1000;
const MAX_PING_WAIT_MS = 30_000;

const beingPinged = new WeakSet<Socket>();

/**
 * Pings an HTTP/2 connection on which a request has timed out after `waitedMs`, and drops it if nothing at all
 * arrives for as long again. A server that is only slow responds to the ping, and keeps its other requests.
 */
export function dropIfSilent(socket: Socket, waitedMs: number): void {
  const session = sessionOf(socket);
  if (!session || beingPinged.has(socket)) return;
  beingPinged.add(socket);
  const { bytesRead } = socket;
  // A session that has just ended cannot be pinged, and needs no dropping.
  quietly(() => session.ping(ignore));

  const judge = (): void => {
    beingPinged.delete(socket);
    if (socket.bytesRead !== bytesRead) return;
    socket.destroy(Object.assign(new Error('The connection has gone silent.'), { code: 'ETIMEDOUT' }));
  };
  const waitMs = Math.min(Math.max(waitedMs, MIN_PING_WAIT_MS), MAX_PING_WAIT_MS);
  // In a busy process the timer may fire while the reply is still unread.
  const { setTimeout } = process.getBuiltinModule('node:timers');
  setTimeout(() => afterPendingIo().then(judge), waitMs).unref();
}
