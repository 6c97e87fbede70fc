import { type JsonObject, membersOf, stringOf } from '../base/json.js';

// Error messages vary, so only error codes are read: those of the system, OpenSSL, undici and Bun.
// Browsers have no codes, so there every network failure is in doubt.

/** A retry cannot fix a bad certificate, or a request that the runtime refuses to write. */
const PERMANENT = /CERT|^UNABLE_TO_|^INVALID_(CA|PURPOSE)$|^UND_ERR_(INVALID_ARG|NOT_SUPPORTED)$/;
const NOT_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ConnectionRefused|UND_ERR_CONNECT_TIMEOUT)$|^ERR_SSL_.*(HANDSHAKE|VERSION|UNRECOGNIZED_NAME)/;

/** `fetch` wraps the socket's error in one of its own. */
function socketError(error: unknown): JsonObject {
  const outer = membersOf(error);
  return stringOf(outer.code) ? outer : membersOf(outer.cause);
}

export function errorCode(error: unknown): string {
  return stringOf(socketError(error).code) ?? '';
}

export function isPermanent(error: unknown): boolean {
  return PERMANENT.test(errorCode(error));
}

/** Whether the error occurred in the DNS lookup, while connecting or in the TLS handshake. */
export function aroseBeforeSending(error: unknown): boolean {
  const { code, syscall, port, errors } = socketError(error);
  // Node tries each address of a host in turn, and reports them together.
  if (Array.isArray(errors)) return errors.length > 0 && errors.every(aroseBeforeSending);
  // Node names the port of a reset only if it came during the handshake.
  const handshakeReset = code === 'ECONNRESET' && !syscall && port !== undefined;
  return (
    syscall === 'getaddrinfo' ||
    syscall === 'connect' ||
    handshakeReset ||
    NOT_CONNECTED.test(errorCode(error)) ||
    isPermanent(error)
  );
}
