import type { Bytes } from '../../base/bytes.js';
import type { Outcome, ProblemError, RequestError } from '../../base/errors.js';
import { quietly } from '../../base/quietly.js';
import type { Call } from '../../core/call/call.js';
import type { Result } from '../../core/call/hooks.js';
import type { Report } from '../../core/outcome/report.js';
import { JSON_TYPE } from '../../http/request/body.js';
import { OUTCOME_HEADER, rejectionOf } from './outcome.js';

type Body = ReadableStream<Uint8Array> | undefined;
/** Returns what a failed read of the body rejects with. */
type OnBreak = (error: RequestError) => Promise<unknown>;

export function successfulResponse(
  call: Call,
  result: Result,
  report: Report | undefined,
  onBreak: OnBreak,
): Response {
  const { data, status, url, reconciled } = result;
  const headers = reconciled ? { 'content-type': JSON_TYPE } : result.headers;
  const body = data ? watchBody(data as NonNullable<Body>, onBreak) : undefined;
  // The SDK takes some of our successes for failures, such as a 404 to a DELETE that was retried.
  const outcome = status < 300 ? undefined : report?.outcome;
  return responseOf(call, body, {
    status,
    statusText: report?.success?.head.statusText,
    url,
    headers,
    outcome,
  });
}

export function failedResponse(call: Call, error: ProblemError, report: Report | undefined): Response {
  const { status, headers, outcome } = error;
  const { statusText, url = call.url.href } = report?.verdict?.head ?? {};
  const chunks = report?.failure?.chunks as Bytes[] | undefined;
  const body = chunks
    ? new Blob(chunks).stream()
    : new ReadableStream({ start: (output) => output.error(rejectionOf(error)) });
  return responseOf(call, body, { status, statusText, url, headers, outcome });
}

interface Head extends ResponseInit {
  status: number;
  url: string;
  outcome: Outcome | undefined;
}

function responseOf(
  call: Call,
  body: Body,
  { status, statusText = '', url, headers, outcome }: Head,
): Response {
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

/** It reads only on demand, so a body that nobody wants never counts as broken. */
function watchBody(body: NonNullable<Body>, onBreak: OnBreak): Body {
  const reader = body.getReader();
  const pull = (output: ReadableStreamDefaultController<Uint8Array>): Promise<void> =>
    reader.read().then(
      ({ done, value }) => (done ? output.close() : output.enqueue(value)),
      async (error) => output.error(await onBreak(error)),
    );
  return new ReadableStream({ pull, cancel: (reason) => reader.cancel(reason) }, { highWaterMark: 0 });
}
