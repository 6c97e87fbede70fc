import { DecodeError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import type { Result } from '../../core/hooks.js';
import { mediaTypeOf } from '../../http/response/decode.js';
import { type AnyClient, headOf } from './client.js';
import { EventLog } from './event-log.js';
import { EventParser, type ServerSentEvent } from './event-parser.js';
import { oneByOne } from './one-by-one.js';
import { tooLong } from './size-limit.js';
import { StreamedCall, type StreamOptions } from './streamed-call.js';

const EVENT_STREAM = 'text/event-stream';

/** A connection that still brings bytes after this long was a healthy one, even if it had no events. */
const HEALTHY_AFTER_MS = 10_000;

/**
 * Reads server-sent events until the server ends the stream. After a break, a repeatable request that has
 * seen an id reconnects with `Last-Event-ID`. Nothing is sent until the loop begins.
 * @throws TypeError for a bad option, with nothing sent. The loop throws a `RequestError`.
 */
export function events(
  api: AnyClient,
  path: string | URL,
  options: StreamOptions = {},
): AsyncIterableIterator<ServerSentEvent> {
  const source = new StreamedCall(api, path, options);
  return oneByOne(source, readConnections(source));
}

async function* readConnections(source: StreamedCall): AsyncGenerator<ServerSentEvent[]> {
  const { request, settings } = source.call;
  const accept = source.accepting(EVENT_STREAM);
  const given = request.headers['last-event-id'] ?? '';
  const log = new EventLog(given);
  let retryMs: number | undefined;

  for (let result = await source.open(accept); result.status !== 204; log.reconnected(result.replayed)) {
    const parser = new EventParser(settings.maxResponseBytes);
    try {
      checkType(source, result);
      return yield* readConnection(source, parser, log);
    } catch (error) {
      const lastId = log.lastId === given ? given : toHeaderValue(log.lastId);
      // There is no id, or it has a control character, which no header can carry.
      if (!/^[\t -~\x80-\xff]+$/.test(lastId)) throw error;
      retryMs = parser.retryMs ?? retryMs;
      result = await source.reopen(error, { ...accept, 'last-event-id': lastId }, retryMs);
    }
  }
}

async function* readConnection(
  source: StreamedCall,
  parser: EventParser,
  log: EventLog,
): AsyncGenerator<ServerSentEvent[]> {
  const { lastId } = log;
  const healthyAt = performance.now() + HEALTHY_AFTER_MS;
  for (let chunk = await source.read(); chunk; chunk = await source.read()) {
    const fresh = log.admit(parser.parse(chunk));
    if (log.lastId !== lastId || performance.now() > healthyAt) source.recordProgress();
    yield fresh;
    if (parser.overflowed) throw source.errorOf(tooLong('an event', source.call.settings.maxResponseBytes));
    if (log.diverged) break;
  }
  if (!log.diverged && !parser.endedWhole()) throw source.cutError('in the middle of an event');
  if (log.diverged || log.isBehind) {
    throw source.errorOf(new Failure(DecodeError, 'broke, and the server started again with other events'));
  }
}

function checkType(source: StreamedCall, result: Result): void {
  const type = mediaTypeOf(headOf(result));
  if (type === EVENT_STREAM) return;
  const message = `got ${type || 'a body with no content type'}, and not ${EVENT_STREAM}`;
  throw source.errorOf(new Failure(DecodeError, message));
}

/** An id is sent as UTF-8, and a header takes one character for each byte. */
function toHeaderValue(id: string): string {
  return Array.from(new TextEncoder().encode(id), (byte) => String.fromCharCode(byte)).join('');
}
