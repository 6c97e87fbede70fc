import type { Outcome, RequestError } from '../../base/errors.js';
import { quietly } from '../../base/quietly.js';
import type { Call } from '../../core/call/call.js';
import type { ResponseHead } from '../../http/transport.js';
import { OUTCOME_HEADER } from './outcome.js';

type Head = Pick<ResponseHead, 'status' | 'statusText' | 'url' | 'headers'>;

export function responseOf(call: Call, head: Head, body?: ReadableStream, outcome?: Outcome): Response {
  const { status, statusText = '', url, headers } = head;
  const hasBody = call.method !== 'HEAD' && ![204, 205, 304].includes(status);
  if (!hasBody) quietly(() => body?.cancel());
  const response = new Response(hasBody ? body : null, { status: Math.min(status, 599), headers });
  if (outcome) response.headers.set(OUTCOME_HEADER, outcome);
  else response.headers.delete(OUTCOME_HEADER);
  return withMembers(response, { status, statusText, url, redirected: url !== call.url.href });
}

/** The constructor takes no URL, and rejects some statuses and status texts that `fetch` returns. */
function withMembers(response: Response, members: object): Response {
  const clone = (): Response => withMembers(Response.prototype.clone.call(response), members);
  for (const [name, value] of Object.entries({ ...members, clone }))
    Object.defineProperty(response, name, { value, configurable: true });
  return response;
}

/** A failed read rejects with what `fail` returns. A body that nobody reads never counts as broken. */
export function watchBody(body: ReadableStream, fail: (error: RequestError) => unknown): ReadableStream {
  const reader = body.getReader();
  const pull = (output: ReadableStreamDefaultController): Promise<void> =>
    reader.read().then(
      ({ done, value }) => (done ? output.close() : output.enqueue(value)),
      async (error) => output.error(await fail(error)),
    );
  return new ReadableStream({ pull, cancel: (reason) => reader.cancel(reason) }, { highWaterMark: 0 });
}
