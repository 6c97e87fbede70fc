import * as is from '../../base/checks.js';
import { DecodeError, NetworkError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { createLimits, within } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import { decodeText, mediaTypeOf } from '../../http/response/decode.js';
import type { ResponseHead } from '../../http/transport.js';
import { type AnyClient, utf8Bytes } from './client.js';
import { type EventLog, ReadLog, WriteLog } from './event-log.js';
import { type Block, EventParser, type ServerSentEvent } from './event-parser.js';
import { oneByOne } from './one-by-one.js';
import { maxItemBytesOf, tooLong } from './size-limit.js';
import { StreamedCall, type StreamOptions } from './streamed-call.js';
import { askUntil, type Until } from './until.js';

export interface EventsOptions extends StreamOptions {
  /** Whether an event is the last. That one is yielded. If the stream ends before it, that counts as a dropped connection. */
  until?: Until<ServerSentEvent> | undefined;
}

const EVENT_STREAM = 'text/event-stream';

/** A connection that is still alive after this long was a healthy one, even if it had no events. */
const HEALTHY_AFTER_MS = 10_000;

/**
 * Reads server-sent events until `until` holds, or else until the server ends the stream. If the connection drops,
 * a repeatable request that has seen an id reconnects with `Last-Event-ID`. With `until`, so does one that has had
 * no event yet. Nothing is sent until the loop begins.
 * @throws TypeError for a bad option, with nothing sent. The loop throws a `RequestError`.
 */
export function events(
  api: AnyClient,
  path: string | URL,
  options: EventsOptions = {},
): AsyncIterableIterator<ServerSentEvent> {
  const { until, ...rest } = options;
  if (until !== undefined) is.check('until', until, is.callback);
  const source = new StreamedCall(api, path, rest);
  const maxBytes = maxItemBytesOf(source, rest);
  return oneByOne(source, until ? readUntil(source, maxBytes, until) : readConnections(source, maxBytes));
}

/** Resolves to whether an event that lacks its closing blank line is whole all the same. */
type IsWhole = (event: ServerSentEvent) => Promise<boolean>;

type Batches = AsyncGenerator<ServerSentEvent[]>;

/** Yields one event at a time, so that `until` never runs ahead of the caller's loop. */
async function* readUntil(source: StreamedCall, maxBytes: number, until: Until<ServerSentEvent>): Batches {
  const ask = (event: ServerSentEvent) => askUntil(until, event, source.call.limits);
  let endsUnterminated = false;
  // Only the last event may be unterminated. `until` may well throw on a truncated one.
  const isWhole: IsWhole = async (event) => (endsUnterminated = await ask(event).catch(() => false));
  for await (const batch of readConnections(source, maxBytes, isWhole)) {
    for (const event of batch) {
      const isLast = endsUnterminated || (await ask(event));
      if (isLast) source.disconnect();
      yield [event];
      if (isLast) return;
    }
  }
  throw new Failure(NetworkError, 'was ended by a 204 before its last event');
}

/** With `isWhole`, which comes from `until`, only a 204 keeps the stream from reconnecting. */
async function* readConnections(source: StreamedCall, maxBytes: number, isWhole?: IsWhole): Batches {
  const { request, settings, writes } = source.call;
  const accept = request.headers.accept ?? EVENT_STREAM;
  const given = request.headers['last-event-id'] ?? '';
  const log = writes ? new WriteLog(given) : new ReadLog(given);
  // Even a server that names no wait must not be called in a tight loop.
  let retryMs = settings.retry.baseDelay;

  for (let head = await source.open({ accept }); head.status !== 204; log.reconnected()) {
    await checkType(source, head);
    const parser = new EventParser(maxBytes);
    try {
      yield* readConnection(source, parser, log, isWhole);
      if (!isWhole) return;
      throw source.truncationError('before its last event');
    } catch (error) {
      const lastId = log.lastId === given ? given : utf8Bytes(log.lastId);
      // With no id the stream begins again, as a quiet feed must. No header can carry a control character.
      const canResume = lastId ? /^[\t -~\x80-\xff]+$/.test(lastId) : isWhole && log.isEmpty;
      if (!canResume) throw error;
      retryMs = parser.retryMs ?? retryMs;
      head = await source.reopen(error, { accept, 'last-event-id': lastId || undefined }, retryMs);
    }
  }
}

async function* readConnection(
  source: StreamedCall,
  parser: EventParser,
  log: EventLog,
  isWhole?: IsWhole,
): Batches {
  const healthyAt = performance.now() + HEALTHY_AFTER_MS;
  let chunk: Uint8Array | undefined;
  do {
    chunk = await source.read();
    const blocks = chunk ? parser.parse(chunk) : parser.end();
    const unterminated = chunk ? undefined : (blocks?.[0] as ServerSentEvent | undefined);
    if (!blocks || (unterminated && isWhole && !(await isWhole(unterminated))))
      throw source.truncationError('in the middle of an event');
    const fresh: Block[] = [];
    const hasConflict = blocks.some((block) => {
      const admission = log.admit(block);
      if (admission === 'new') fresh.push(block);
      return admission === 'conflict';
    });
    const isProgress = performance.now() > healthyAt || fresh.some(({ id }) => id !== undefined);
    if (isProgress) source.resumes.withoutProgress = 0;
    yield fresh.filter((block) => block.data !== undefined);
    if (hasConflict || (!chunk && log.isBehind))
      throw new Failure(DecodeError, 'lost its connection, and then got a different response');
    if (parser.overflowed) throw tooLong('an event', parser.maxBytes);
  } while (chunk);
}

/** What comes in place of events is often the API's own error, so its body is kept. */
async function checkType(source: StreamedCall, head: ResponseHead): Promise<void> {
  const type = mediaTypeOf(head);
  if (type === EVENT_STREAM) return;
  const message = `got ${type || 'a body with no content type'}, and not ${EVENT_STREAM}. See the error's body`;
  throw new Failure(DecodeError, message, { body: await readShortBody(source, head) });
}

const MAX_SHORT_BODY_BYTES = 2 ** 20;
const MAX_SHORT_BODY_MS = 2000;

/** Parsed if it is JSON, and otherwise text. A body that breaks or does not end is returned as far as it came. */
async function readShortBody(source: StreamedCall, head: ResponseHead): Promise<unknown> {
  const limits = createLimits([], 'timeout', MAX_SHORT_BODY_MS);
  const chunks: Uint8Array[] = [];
  for (let size = 0; size < MAX_SHORT_BODY_BYTES; ) {
    const chunk = await within(limits, source.read()).catch(() => undefined);
    if (!chunk) break;
    chunks.push(chunk);
    size += chunk.length;
  }
  const text = decodeText(chunks, head);
  return quietly(() => source.call.settings.parseJson(text)) ?? (text || undefined);
}
