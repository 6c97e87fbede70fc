import type { Result } from '../../core/hooks.js';
import type { ResponseHead } from '../../http/transport.js';
import type { CallOptions, ClientOptions } from '../options.js';

/** A client from `surefetch` or `surefetch/lite`, with or without a spec. */
export interface AnyClient {
  request(...args: never): unknown;
  extend(options: never): unknown;
}

/** Going through the client's own methods keeps out of a bundle whatever that client left out. */
export interface Requester {
  request(method: string, path: string | URL, options: CallOptions): Promise<Result>;
  extend(options: ClientOptions): Requester;
}

/** A spec only narrows the types of a client's methods. */
export function requesterOf(api: AnyClient): Requester {
  return api as Requester;
}

export function headOf({ status, url, headers }: Pick<Result, 'status' | 'url' | 'headers'>): ResponseHead {
  return { status, url, headers, redirected: false, header: (name) => headers.get(name) };
}
