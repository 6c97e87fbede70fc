import type { Bytes } from '../../base/bytes.js';
import { DecodeError, type RequestError, TimeoutError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { checkSignals, type Limits, within } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import type { IdleTimer } from '../../features/streams/part/idle.js';
import { reportProgress, sizeOf } from '../../features/streams/part/progress.js';
import { openStream } from '../../features/streams/part/response-stream.js';
import type { HeaderChanges } from '../../http/request/headers.js';
import type { Outgoing } from '../../http/request/request.js';
import { decodeBody, decodeText, mediaTypeOf } from '../../http/response/decode.js';
import { readProblem } from '../../http/response/problem.js';
import { inBrowser } from '../../http/runtime.js';
import type { Exchange, ResponseHead } from '../../http/transport.js';
import { isCutShort, isReplay, isSuccess } from '../../policy/classify.js';
import { isGone } from '../../policy/outcome.js';
import { readWaitMs } from '../../policy/wait.js';
import type { Call } from '../call/call.js';
import { expectsJson } from '../options/call-options.js';
import type { Success } from '../outcome/report.js';
import { askAtOnce } from './ask.js';
import { collect } from './collect.js';
import { networkFailure } from './network-failure.js';
import { validate } from './validate.js';

/** An answer whose head has come, and the request that it answers. */
export interface Reception {
  readonly call: Call;
  readonly request: Outgoing;
  readonly credentials: HeaderChanges | undefined;
  readonly writes: boolean;
  readonly mayBeApplied: boolean;
  readonly exchange: Exchange;
  readonly head: ResponseHead;
  /** The attempt's limits, which are tighter than the call's. */
  readonly limits: Limits;
  readonly idle: IdleTimer | undefined;
  readonly toError: (failure: Failure) => RequestError;
}

const MAX_ERROR_BYTES = 2 ** 20;

/** Reads the rest of an answer into data, or throws the failure that it amounts to. */
export async function receive(reception: Reception): Promise<Success> {
  const { call, exchange, head, limits, idle, toError } = reception;
  const { settings } = call;
  if (isAlreadyDeleted(reception)) {
    exchange.cancel();
    return { data: undefined, head };
  }
  // A 304 is a success only for a read. It proves nothing of a write, even from the target of its 303.
  if (!isSuccess(head.status) || (head.status === 304 && call.writes)) throw await readFailure(reception);
  const { onDownloadProgress } = settings;
  const onBytes = (size: number): void =>
    onDownloadProgress && reportProgress(onDownloadProgress, size, sizeOf(head), call.context);
  if (settings.as === 'stream' && !mayBeRefusal(reception)) {
    checkIsNoPortal(reception);
    const checkEnd = (size: number): void => checkIsWhole(reception, size);
    return { data: openStream(call, exchange, { onBytes, checkEnd, toError }), head };
  }

  const body = collect(exchange, settings.maxResponseBytes, (size) => {
    idle?.restart();
    onBytes(size);
  });
  if (body.done) await within(limits, body.done, networkFailure);
  else checkSignals(limits);
  if (body.size > settings.maxResponseBytes) {
    const message = `got more than maxResponseBytes (${settings.maxResponseBytes}). Raise it, or use as: 'stream'`;
    throw new Failure(DecodeError, message);
  }
  checkIsWhole(reception, body.size);

  // `isRefusal` sees a JSON answer parsed, whatever `as` asks for.
  const alsoAsJson = settings.isRefusal && !expectsJson(settings) && mediaTypeOf(head).endsWith('json');
  if (alsoAsJson) checkRefusal(reception, parseLeniently(reception, [...body.chunks]));
  if (settings.as === 'stream') return { data: new Blob(body.chunks as Bytes[]).stream(), head };
  const data = askAtOnce('parseJson', () => decodeBody(body.chunks, head, settings));
  if (expectsJson(settings)) checkRefusal(reception, data);
  // A 304 has no body to check.
  const schema = head.status !== 304 && settings.schema;
  return { data: schema ? await validate(schema, data, call.limits) : data, head };
}

/** Reads a failing answer. Its status counts even if its body breaks, stalls or never ends. */
export async function readFailure(reception: Reception): Promise<Failure> {
  const body = collect(reception.exchange, MAX_ERROR_BYTES, () => reception.idle?.restart());
  const reading = Promise.resolve(body.done).then(
    () => true,
    () => false,
  );
  const ended = await within(reception.limits, reading).catch((failure: Failure) => {
    if (failure.type !== TimeoutError) throw failure;
    return false;
  });
  const problem = problemOf(reception, parseLeniently(reception, body.chunks));
  if (body.size <= MAX_ERROR_BYTES && (!ended || isCutUnnoticed(reception, body.size))) {
    problem.cutShort = true;
    problem.message += ', whose body was cut short';
  }
  return problem;
}

function checkIsWhole(reception: Reception, size: number): void {
  if (isCutUnnoticed(reception, size)) throw networkFailure(new Error('The body was cut short.'));
}

/** Browsers take some cut bodies for whole ones. */
function isCutUnnoticed({ request, head }: Reception, size: number): boolean {
  if (!inBrowser()) return false;
  // CORS may hide the coding of another origin's answer.
  const coded = !!head.header('content-encoding') || !head.url.startsWith(`${globalThis.location?.origin}/`);
  return isCutShort(request.method, head, size, coded);
}

/**
 * A stream cannot be judged before it is handed over, so JSON is read whole first if it is short, or comes in
 * place of events.
 */
function mayBeRefusal({ call: { settings }, request, head }: Reception): boolean {
  const isShort = Number(head.header('content-length') ?? Infinity) <= MAX_ERROR_BYTES;
  const wantsEvents = request.headers.accept === 'text/event-stream';
  return !!settings.isRefusal && (isShort || wantsEvents) && /[/+]json$/.test(mediaTypeOf(head));
}

/** A page that the request's Accept rules out may be a portal's or a login page, which proves no write. */
function checkIsNoPortal({ call, request, head }: Reception): void {
  if (call.writes && mediaTypeOf(head).includes('html') && !/html|\*/.test(request.headers.accept ?? '*')) {
    throw Object.assign(new Failure(DecodeError, 'got HTML, which its Accept rules out'), { html: true });
  }
}

function checkRefusal(reception: Reception, data: unknown): void {
  const { isRefusal } = reception.call.settings;
  const told = isRefusal && data !== undefined && askAtOnce('isRefusal', () => isRefusal(data));
  const status = typeof told === 'number' ? told : 0;
  if (!told || (status >= 200 && status < 300)) return;
  const problem = problemOf(reception, data);
  // Any other number, such as a count of errors or an API's own code, only says that it is a refusal.
  if (status >= 400 && status < 600) {
    problem.judgedAs = status;
    problem.members.retryAfter = readWaitMs(reception.head.header, Date.now(), status);
  }
  throw problem;
}

function parseLeniently({ call, head }: Reception, chunks: Uint8Array[]): unknown {
  const text = decodeText(chunks, head);
  const parsed = quietly(() => call.settings.parseJson(text));
  return parsed === undefined ? text || undefined : parsed;
}

function problemOf({ call, request, credentials, head }: Reception, body: unknown): Failure {
  return readProblem(head, body, { toProblem: call.settings.toProblem, request, credentials }, Date.now());
}

/** A 404 or 410 to a DELETE is a success if an earlier attempt may have deleted the resource. */
function isAlreadyDeleted({ request, head, mayBeApplied }: Reception): boolean {
  const gone = request.method === 'DELETE' && isGone(head.status);
  return gone && mayBeApplied && !head.redirected && !isReplay(head.header);
}
