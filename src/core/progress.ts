import { quietly } from '../base/quietly.js';
import type { Progress, ResponseHead } from '../http/transport.js';

/** The size of a body as its reader gets it. Content-Length counts the bytes before decompression. */
export function sizeOf({ header }: Pick<ResponseHead, 'header'>): number | undefined {
  const isPlain = /^(identity)?$/i.test(header('content-encoding') ?? '');
  return (isPlain && Number(header('content-length'))) || undefined;
}

/** A total that has been passed was wrong: CORS may hide that a body is compressed. */
export function reportProgress(listener: (progress: Progress) => void, loaded: number, total = -1): void {
  quietly(() => listener(loaded <= total ? { loaded, total } : { loaded }));
}
