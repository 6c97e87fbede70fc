import { DecodeError, NetworkError, TimeoutError } from '../base/errors.js';
import { Failure } from '../base/failure.js';
import { type Limits, onAbort, within } from '../base/limits.js';
import { ignore } from '../base/quietly.js';
import { decodeBody, decodeText, validate } from '../http/response/decode.js';
import { readProblem } from '../http/response/problem.js';
import { inBrowser } from '../http/runtime.js';
import { errorCode, isPermanent } from '../http/socket-errors.js';
import type { Exchange, ResponseHead } from '../http/transport.js';
import { isReplay, isSuccess, promisesContent } from '../policy/classify.js';
import type { Answer, Call } from './call.js';

const MAX_ERROR_BYTES = 2 ** 20;

/** Reads the rest of an answer into data, or throws the failure that it amounts to. */
export async function receive(
  call: Call,
  exchange: Exchange,
  head: ResponseHead,
  limits: Limits,
): Promise<Answer> {
  const { settings } = call;
  if (isAlreadyDeleted(call, head)) {
    exchange.cancel();
    return { data: undefined, head };
  }
  if (!isSuccess(head.status)) throw await readFailure(call, exchange, head, limits);
  if (settings.as === 'stream') return { data: openStream(exchange, limits), head };

  const body = collect(exchange, settings.maxResponseBytes);
  await within(limits, body.done, networkFailure);
  if (body.size > settings.maxResponseBytes) {
    const message = `got more than maxResponseBytes (${settings.maxResponseBytes}). Raise it, or use as: 'stream'`;
    throw new Failure(DecodeError, message);
  }
  // Browsers take some cut bodies for whole ones.
  if (body.size === 0 && inBrowser() && promisesContent(call.request.method, head))
    throw networkFailure(new Error('The body did not come.'));
  let data = decodeBody(body.chunks, head, settings);
  if (call.refine) data = await call.refine(data, head);
  else if (settings.schema) data = await validate(settings.schema, data, call.limits);
  return { data, head };
}

/** The status is the news here. A body that breaks, stalls or never ends gives what there was of it. */
export async function readFailure(
  call: Call,
  exchange: Exchange,
  head: ResponseHead,
  limits: Limits,
): Promise<Failure> {
  const body = collect(exchange, MAX_ERROR_BYTES);
  await within(limits, body.done.catch(ignore)).catch((failure: Failure) => {
    if (failure.type !== TimeoutError) throw failure;
  });
  return readProblem(head, decodeText(body.chunks, head), call, Date.now());
}

export function networkFailure(cause: unknown): Failure {
  const code = errorCode(cause);
  const failure = new Failure(NetworkError, `failed on the network${code && ` (${code})`}`, { cause });
  failure.transient = !isPermanent(cause);
  return failure;
}

/** After an attempt in doubt, a missing resource is the mark of our own DELETE. */
function isAlreadyDeleted(call: Call, { status, header, redirected }: ResponseHead): boolean {
  const gone = status === 404 || status === 410;
  const inDoubt = call.lost || call.outcome === 'applied';
  return gone && inDoubt && call.request.method === 'DELETE' && !redirected && !isReplay(header);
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
