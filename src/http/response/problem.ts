import { ProblemError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { isObject, membersOf, stringOf } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import { isReplay } from '../../policy/classify.js';
import { readWaitMs } from '../../policy/wait.js';
import type { HeaderChanges } from '../request/headers.js';
import type { Outgoing } from '../request/request.js';
import type { ResponseHead } from '../transport.js';
import { readDetail } from './detail.js';
import { loggableTitle } from './echoes.js';
import { readFieldErrors } from './field-errors.js';

export interface ProblemSource {
  /** Maps an API's own envelope to Problem Details members. */
  readonly toProblem: ((body: unknown) => unknown) | undefined;
  /** What was sent, which must not reach a log through the title. */
  readonly request: Outgoing;
  readonly credentials: HeaderChanges | undefined;
}

/** Reads an error response as RFC 9457 specifies. It never throws, even for a malformed body. */
export function readProblem(
  head: ResponseHead,
  body: unknown,
  { toProblem, request, credentials }: ProblemSource,
  now: number,
): Failure {
  const mapped = quietly(() => toProblem?.(body));
  const members = isObject(mapped) ? mapped : membersOf(body);
  const { type: sentType, title: sentTitle, status: _advisory, detail, instance, ...extensions } = members;
  const type = stringOf(sentType) ?? 'about:blank';
  const title = stringOf(sentTitle);
  const fieldErrors = readFieldErrors(members, head.status);

  const summary = `${head.status} ${title ? loggableTitle(title, request, credentials) : ''}`;
  return new Failure(ProblemError, `failed with ${summary.replace(/[ .]+$/, '')}`, {
    status: head.status,
    type,
    // Without the query, which a `type` of "#x" would inherit.
    typeUri: quietly(() => new URL(type, head.url.split('?')[0]).href) ?? type,
    title,
    detail: stringOf(detail) || (readDetail(mapped) ?? readDetail(body)),
    instance: stringOf(instance),
    extensions,
    fieldErrors: fieldErrors.length > 0 ? fieldErrors : readFieldErrors(body, head.status),
    body,
    headers: head.headers,
    retryAfter: readWaitMs(head.header, now, head.status),
    replayed: isReplay(head.header),
  });
}
