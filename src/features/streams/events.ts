import * as is from '../../base/checks.js';
import { DecodeError, NetworkError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { createLimits, within } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import type { Result } from '../../core/call/hooks.js';
import { decodeText, mediaTypeOf } from '../../http/response/decode.js';
import type { ResponseHead } from '../../http/transport.js';
import { type AnyClient, headOf } from './client.js';
import { type EventLog, ReadLog, WriteLog } from './event-log.js';
import { type Block, EventParser, type ServerSentEvent } from './event-parser.js';
import { oneByOne } from './one-by-one.js';
import { tooLong } from './size-limit.js';
import { StreamedCall, type StreamOptions } from './streamed-call.js';
import { askUntil, type Until } from './until.js';
import { utf8Bytes } from './utf8.js';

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
  return oneByOne(source, until ? readUntil(source, until) : readConnections(source));
}

/** Resolves to whether an event that lacks its closing blank line is whole all the same. */
type IsWhole = (event: ServerSentEvent) => Promise<boolean>;

/** Yields one event at a time, so that `until` never runs ahead of the caller's loop. */
async function* readUntil(
  source: StreamedCall,
  until: Until<ServerSentEvent>,
): AsyncGenerator<ServerSentEvent[]> {
  const ask = (event: ServerSentEvent) => askUntil(until, event, source.limits);
  let endsUnterminated = false;
  // Only the last event may be unterminated. `until` may well throw on a truncated one.
  const isWhole: IsWhole = async (event) => (endsUnterminated = await ask(event).catch(() => false));
  for await (const batch of readConnections(source, isWhole)) {
    for (const event of batch) {
      const isLast = endsUnterminated || (await ask(event).catch((failure) => source.fail(failure)));
      if (isLast) source.close();
      yield [event];
      if (isLast) return;
    }
  }
  source.fail(new Failure(NetworkError, 'was ended by a 204 before its last event'));
}

/** With `isWhole`, which comes from `until`, only a 204 keeps the stream from reconnecting. */
async function* readConnections(source: StreamedCall, isWhole?: IsWhole): AsyncGenerator<ServerSentEvent[]> {
  const { request, settings, writes } = source.call;
  const mayEnd = !isWhole;
  const accept = source.accepting(EVENT_STREAM);
  const given = request.headers['last-event-id'] ?? '';
  const log = writes ? new WriteLog(given) : new ReadLog(given);
  // Even a server that names no wait must not be called in a tight loop.
  let retryMs = settings.retry.baseDelay;

  for (let result = await source.open(accept); result.status !== 204; log.reconnected()) {
    await checkType(source, result);
    const parser = new EventParser(source.maxItemBytes);
    try {
      yield* readConnection(source, parser, log, isWhole);
      if (mayEnd) return;
      throw source.truncationError('before its last event');
    } catch (error) {
      const lastId = log.lastId === given ? given : utf8Bytes(log.lastId);
      // With no id the stream begins again, as a quiet feed must. No header can carry a control character.
      const canResume = lastId ? /^[\t -~\x80-\xff]+$/.test(lastId) : !mayEnd && log.isEmpty;
      if (!canResume) throw error;
      retryMs = parser.retryMs ?? retryMs;
      result = await source.reopen(error, { ...accept, 'last-event-id': lastId || undefined }, retryMs);
    }
  }
}

async function* readConnection(
  source: StreamedCall,
  parser: EventParser,
  log: EventLog,
  isWhole: IsWhole | undefined,
): AsyncGenerator<ServerSentEvent[]> {
  const healthyAt = performance.now() + HEALTHY_AFTER_MS;
  let chunk: Uint8Array | undefined;
  do {
    chunk = await source.read();
    const blocks = chunk ? parser.parse(chunk) : parser.end();
    const unterminated = chunk ? undefined : (blocks?.[0] as ServerSentEvent | undefined);
    if (!blocks || (unterminated && isWhole && !(await isWhole(unterminated))))
      throw source.truncationError('in the middle of an event');
    const { fresh, hasNewId, hasConflict } = sift(blocks, log);
    if (hasNewId || performance.now() > healthyAt) source.recordProgress();
    yield fresh;
    if (hasConflict || (!chunk && log.isBehind))
      source.fail(new Failure(DecodeError, 'lost its connection, and then got a different response'));
    if (parser.overflowed) source.fail(tooLong('an event', source.maxItemBytes));
  } while (chunk);
}

/** The events that are new to the log, as far as the first conflict. */
function sift(
  blocks: Block[],
  log: EventLog,
): { fresh: ServerSentEvent[]; hasNewId: boolean; hasConflict: boolean } {
  const fresh: ServerSentEvent[] = [];
  let hasNewId = false;
  for (const block of blocks) {
    const verdict = log.admit(block);
    if (verdict === 'conflict') return { fresh, hasNewId, hasConflict: true };
    if (verdict === 'repeat') continue;
    hasNewId ||= block.id !== undefined;
    if (block.data !== undefined) fresh.push(block);
  }
  return { fresh, hasNewId, hasConflict: false };
}

/** What comes in place of events is often the API's own error, so its body is kept. */
async function checkType(source: StreamedCall, result: Result): Promise<void> {
  const head = headOf(result);
  const type = mediaTypeOf(head);
  if (type === EVENT_STREAM) return;
  const message = `got ${type || 'a body with no content type'}, and not ${EVENT_STREAM}. See the error's body`;
  source.fail(new Failure(DecodeError, message, { body: await readShortBody(source, head) }));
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
