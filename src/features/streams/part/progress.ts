import { quietly } from '../../../base/quietly.js';
import type { Context } from '../../../core/call/hooks.js';
import type { ByteCount, ResponseHead } from '../../../http/transport.js';

/** How much of a body has been sent or received. */
export interface Progress extends ByteCount {
  /** The call's `context`, which tells a client's listener which call this is. */
  context: Context;
}

/** The size of a body as its reader gets it. Content-Length counts the bytes before decompression. */
export function sizeOf({ header }: Pick<ResponseHead, 'header'>): number | undefined {
  const isPlain = /^(identity)?$/i.test(header('content-encoding') ?? '');
  return (isPlain && Number(header('content-length'))) || undefined;
}

/** Omits a total that is below `loaded`. That happens when CORS hides that a body is compressed. */
export function reportProgress(
  listener: (progress: Progress) => void,
  loaded: number,
  total: number | undefined,
  context: Context = {},
): void {
  const isKnown = total !== undefined && loaded <= total;
  quietly(() => listener(isKnown ? { loaded, total, context } : { loaded, context }));
}
