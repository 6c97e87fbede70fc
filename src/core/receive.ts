import { DecodeError, NetworkError, TimeoutError } from '../base/errors.js';
import { Failure } from '../base/failure.js';
import { type Limits, onAbort, within } from '../base/limits.js';
import { ignore, quietly } from '../base/quietly.js';
import type { HeaderChanges } from '../http/request/headers.js';
import type { Outgoing } from '../http/request/request.js';
import { decodeBody, decodeText, mediaTypeOf } from '../http/response/decode.js';
import { readProblem } from '../http/response/problem.js';
import { inBrowser } from '../http/runtime.js';
import { errorCode, isPermanent } from '../http/socket-errors.js';
import type { Exchange, ResponseHead } from '../http/transport.js';
import { isReplay, isSuccess, promisesContent } from '../policy/classify.js';
import { isGone } from '../policy/outcome.js';
import { askAtOnce } from './ask.js';
import type { Call } from './call.js';
import { expectsJson } from './call-options.js';
import type { Answer } from './report.js';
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
  /** Of the attempt. */
  readonly limits: Limits;
}

const MAX_ERROR_BYTES = 2 ** 20;

/** Reads the rest of an answer into data, or throws the failure that it amounts to. */
export async function receive(reception: Reception): Promise<Answer> {
  const { call, request, exchange, head, limits } = reception;
  const { settings } = call;
  if (isAlreadyDeleted(reception)) {
    exchange.cancel();
    return { data: undefined, head };
  }
  // "Not modified" is good news for a read alone. It proves nothing of a write, nor of its 303.
  if (!isSuccess(head.status) || (head.status === 304 && call.writes)) throw await readFailure(reception);
  if (settings.as === 'stream') return { data: openStream(exchange, limits), head };

  const body = collect(exchange, settings.maxResponseBytes);
  await within(limits, body.done, networkFailure);
  if (body.size > settings.maxResponseBytes) {
    const message = `got more than maxResponseBytes (${settings.maxResponseBytes}). Raise it, or use as: 'stream'`;
    throw new Failure(DecodeError, message);
  }
  // Browsers take some cut bodies for whole ones.
  if (body.size === 0 && inBrowser() && promisesContent(request.method, head))
    throw networkFailure(new Error('The body did not come.'));

  // A refusal is one whatever form the caller wanted the data in.
  const alsoAsJson = settings.isRefusal && !expectsJson(settings) && mediaTypeOf(head).endsWith('json');
  if (alsoAsJson) checkRefusal(reception, parseLeniently(reception, [...body.chunks]));
  const data = askAtOnce('parseJson', () => decodeBody(body.chunks, head, settings));
  if (expectsJson(settings)) checkRefusal(reception, data);
  // A 304 has no body to check.
  const schema = head.status !== 304 && settings.schema;
  return { data: schema ? await validate(schema, data, call.limits) : data, head };
}

/** The status is the news here. A body that breaks, stalls or never ends gives what there was of it. */
export async function readFailure(reception: Reception): Promise<Failure> {
  const body = collect(reception.exchange, MAX_ERROR_BYTES);
  await within(reception.limits, body.done.catch(ignore)).catch((failure: Failure) => {
    if (failure.type !== TimeoutError) throw failure;
  });
  return problemOf(reception, parseLeniently(reception, body.chunks));
}

/** A transport's own failure, such as a content coding that it cannot undo, passes through. */
export function networkFailure(cause: unknown): Failure {
  if (cause instanceof Failure) return cause;
  const code = errorCode(cause);
  const failure = new Failure(NetworkError, `failed on the network${code && ` (${code})`}`, { cause });
  failure.transient = !isPermanent(cause);
  return failure;
}

function checkRefusal(reception: Reception, data: unknown): void {
  const { isRefusal } = reception.call.settings;
  if (isRefusal && data !== undefined && askAtOnce('isRefusal', () => isRefusal(data))) {
    throw problemOf(reception, data);
  }
}

function parseLeniently({ call, head }: Reception, chunks: Uint8Array[]): unknown {
  const text = decodeText(chunks, head);
  const parsed = quietly(() => call.settings.parseJson(text));
  return parsed === undefined ? text || undefined : parsed;
}

function problemOf({ call, request, credentials, head }: Reception, body: unknown): Failure {
  return readProblem(head, body, { toProblem: call.settings.toProblem, request, credentials }, Date.now());
}

/** After an attempt in doubt, a missing resource is the mark of our own DELETE. */
function isAlreadyDeleted({ request, head, mayBeApplied }: Reception): boolean {
  const gone = request.method === 'DELETE' && isGone(head.status);
  return gone && mayBeApplied && !head.redirected && !isReplay(head.header);
}

interface Collected {
  /** No more than the limit. */
  chunks: Uint8Array[];
  /** Above the limit if the body was cut. */
  size: number;
  done: Promise<void>;
}

function collect(exchange: Exchange, maxBytes: number): Collected {
  const body = { chunks: [] as Uint8Array[], size: 0 } as Collected;
  body.done = exchange.read((chunk) => {
    const room = maxBytes - body.size;
    body.chunks.push(chunk.length > room ? chunk.subarray(0, room) : chunk);
    body.size += chunk.length;
    return body.size <= maxBytes;
  });
  return body;
}

/** The caller's signals go on applying for as long as the stream is open. */
function openStream(exchange: Exchange, { signals }: Limits): ReadableStream<Uint8Array> {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const cancel = (reason: unknown): void => exchange.cancel(reason);
  // The pipe hands any error on to the reader. Firefox frees a cancelled body's connection only on an abort.
  exchange.stream().pipeTo(writable).catch(cancel).finally(onAbort(signals, cancel));
  return readable;
}
