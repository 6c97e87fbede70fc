import { DecodeError, TimeoutError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { checkSignals, within } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import { decodeBody, decodeText, mediaTypeOf } from '../../http/response/decode.js';
import { readProblem } from '../../http/response/problem.js';
import { inBrowser } from '../../http/runtime.js';
import { isReplay, isSuccess, isTruncated } from '../../policy/classify.js';
import { isGone } from '../../policy/outcome.js';
import { readWaitMs } from '../../policy/wait.js';
import type { Call } from '../call/call.js';
import { expectsJson } from '../options/call-options.js';
import type { Success } from '../outcome/report.js';
import { askAtOnce } from './ask.js';
import { collect } from './collect.js';
import { networkFailure } from './network-failure.js';
import type { Reception } from './reception.js';
import { validate } from './validate.js';

export const MAX_ERROR_BYTES = 2 ** 20;

/** Reads a response's body into data. @throws Failure if the response is not a success. */
export async function receive(call: Call, reception: Reception): Promise<Success> {
  const { settings } = call;
  const { exchange, head } = reception;
  if (isAlreadyDeleted(reception)) {
    exchange.cancel();
    return { data: undefined, head };
  }
  // A 304 is a success only for a read. It proves nothing about a write, even from the target of its 303.
  if (!isSuccess(head.status) || (head.status === 304 && call.writes))
    throw await readFailure(call, reception);
  if (settings.as === 'stream') return { data: await settings.parts.receiveStream?.(call, reception), head };

  const chunks = await readSuccess(call, reception);
  const data = askAtOnce('parseJson', () => decodeBody(chunks, head, settings));
  if (expectsJson(settings)) checkRefusal(call, reception, data);
  // A 304 has no body to validate.
  const schema = head.status !== 304 && settings.schema;
  return { data: schema ? await validate(schema, data, call.limits) : data, head };
}

/** Reads the whole body of a 2xx. @throws Failure */
export async function readSuccess(call: Call, reception: Reception): Promise<Uint8Array[]> {
  const { settings } = call;
  const { exchange, head, limits } = reception;
  const body = collect(exchange, settings.maxResponseBytes);
  if (body.done) await within(limits, body.done, networkFailure);
  else checkSignals(limits);
  if (body.size > settings.maxResponseBytes) {
    const message = `got more than maxResponseBytes (${settings.maxResponseBytes}). Raise it, or use as: 'stream'`;
    throw new Failure(DecodeError, message);
  }
  checkIsWhole(reception, body.size);
  // `isRefusal` gets JSON parsed, whatever `as` asks for.
  if (settings.isRefusal && !expectsJson(settings) && mediaTypeOf(head).endsWith('json'))
    checkRefusal(call, reception, parseLeniently(call, reception, body.chunks), body.chunks);
  return body.chunks;
}

/** Reads an error response. Its status counts even if its body breaks, stalls or never ends. */
export async function readFailure(call: Call, reception: Reception): Promise<Failure> {
  const maxErrorBytes = call.settings.readsErrorsWhole ? call.settings.maxResponseBytes : MAX_ERROR_BYTES;
  const body = collect(reception.exchange, maxErrorBytes);
  const reading = Promise.resolve(body.done).then(
    () => true,
    () => false,
  );
  const ended = await within(reception.limits, reading).catch((failure: Failure) => {
    if (failure.type !== TimeoutError) throw failure;
    return false;
  });
  const problem = problemOf(call, reception, parseLeniently(call, reception, body.chunks));
  if (body.size > maxErrorBytes) return problem;
  if (ended && !isSilentlyTruncated(reception, body.size)) problem.chunks = body.chunks;
  else {
    problem.truncated = true;
    problem.message += ', whose body was truncated';
  }
  return problem;
}

/** @throws Failure if a body of this size cannot be complete. */
export function checkIsWhole(reception: Reception, size: number): void {
  if (isSilentlyTruncated(reception, size)) throw networkFailure(new Error('The body was truncated.'));
}

/** Browsers report some truncated bodies as complete. */
function isSilentlyTruncated({ request, head }: Reception, size: number): boolean {
  if (!inBrowser()) return false;
  // CORS may hide the Content-Encoding of another origin's response.
  const coded = !!head.header('content-encoding') || !head.url.startsWith(`${globalThis.location?.origin}/`);
  return isTruncated(request.method, head, size, coded);
}

function checkRefusal(call: Call, reception: Reception, data: unknown, chunks?: Uint8Array[]): void {
  const { isRefusal } = call.settings;
  const told = isRefusal && data !== undefined && askAtOnce('isRefusal', () => isRefusal(data));
  const status = typeof told === 'number' ? told : 0;
  if (!told || (status >= 200 && status < 300)) return;
  const problem = problemOf(call, reception, data);
  problem.chunks = chunks;
  // Any other number, such as a count of errors or an API's own code, only means that the request was rejected.
  if (status >= 400 && status < 600) {
    problem.judgedAs = status;
    problem.members.retryAfter = readWaitMs(reception.head.header, Date.now(), status);
  }
  throw problem;
}

function parseLeniently({ settings }: Call, { head }: Reception, chunks: Uint8Array[]): unknown {
  const text = decodeText([...chunks], head);
  const parsed = quietly(() => settings.parseJson(text));
  return parsed === undefined ? text || undefined : parsed;
}

function problemOf({ settings }: Call, { request, credentials, head }: Reception, body: unknown): Failure {
  return readProblem(head, body, { toProblem: settings.toProblem, request, credentials }, Date.now());
}

/** A 404 or 410 to a DELETE is a success if an earlier attempt may have deleted the resource. */
function isAlreadyDeleted({ request, head, mayBeApplied }: Reception): boolean {
  const gone = request.method === 'DELETE' && isGone(head.status);
  return gone && mayBeApplied && !head.redirected && !isReplay(head.header);
}
