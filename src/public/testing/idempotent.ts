import * as is from '../../base/checks.js';
import { digest } from '../../base/ids.js';
import { problem } from './problem.js';
import type { Resolver, ResolverInfo } from './resolver.js';

export interface IdempotentOptions {
  /** @default 'Idempotency-Key' */
  header?: string;
}

interface KeyRecord {
  readonly fingerprint: string;
  /** Absent while the first request runs. */
  replay?: () => Response;
}

const stillRunning = problem(409, { title: 'The first request with this key is still running' });
const otherPayload = problem(422, { title: 'This key was used for another request' });

/**
 * Makes a resolver honour keys as the IETF draft describes: it runs once per key, and its response is
 * replayed. The same key gets 409 while it runs, and 422 with another method, URL or body.
 * @throws TypeError that names a bad argument.
 */
export function idempotent<Info extends ResolverInfo>(
  resolver: Resolver<Info>,
  options: IdempotentOptions = {},
): Resolver<Info> {
  is.check('resolver', resolver, is.callback);
  const { header = 'idempotency-key' } = is.checkAll('idempotent: ', options, { header: is.token });
  const records = new Map<string, KeyRecord>();

  return async (info) => {
    const { request } = info;
    const key = request.headers.get(header);
    if (key === null) return resolver(info);
    const body = await request.clone().arrayBuffer();
    const fingerprint = await digest([`${request.method} ${request.url}\n`, body]);

    // Nothing is awaited between the lookup and the claim, so only one rival gets through.
    const known = records.get(key);
    if (known) return known.fingerprint === fingerprint ? (known.replay ?? stillRunning)() : otherPayload();
    const record: KeyRecord = { fingerprint };
    records.set(key, record);
    try {
      const response = await resolver(info);
      if (response && hasRun(response)) record.replay = await keep(response);
      return response;
    } finally {
      if (!record.replay) records.delete(key);
    }
  };
}

/** Real servers check credentials and rate limits before they look at the key. */
function hasRun({ type, status }: Response): boolean {
  return type !== 'error' && status !== 401 && status !== 429;
}

async function keep(response: Response): Promise<() => Response> {
  const { status, statusText } = response;
  const body = response.body && (await response.clone().arrayBuffer());
  const headers = new Headers(response.headers);
  headers.set('idempotent-replayed', 'true');
  return () => new Response(body, { status, statusText, headers });
}
