import { createParser, type EventSourceParser } from 'eventsource-parser';
import { ChunkDecoder } from './chunk-decoder.js';
import { isLongerThan } from './size-limit.js';

export interface ServerSentEvent {
  /** `'message'` unless the server named it. */
  event: string;
  data: string;
  /** The id that came with this very event. */
  id: string | undefined;
}

/** Room for a field's name, which the parser counts while its line is unfinished. */
const FIELD_NAME_CHARS = 'event: \r'.length;

/** Turns the bytes of one connection into events. The only module that imports eventsource-parser. */
export class EventParser {
  /** An event was past the limit. Those before it have been given, and no more will be. */
  overflowed = false;
  /** The wait that the server wants before a reconnection. */
  retryMs: number | undefined;

  readonly #decoder = new ChunkDecoder();
  readonly #parser: EventSourceParser;
  #events: ServerSentEvent[] = [];
  #endedInCr = false;

  constructor(maxBytes: number) {
    this.#parser = createParser({
      maxBufferSize: maxBytes + FIELD_NAME_CHARS,
      onEvent: (event) => {
        event.event ??= 'message';
        // The parser counts characters, and only of what it has to hold.
        this.overflowed ||= isLongerThan(event.data, maxBytes);
        if (!this.overflowed) this.#events.push(event as ServerSentEvent);
      },
      onRetry: (ms) => {
        this.retryMs = ms;
      },
      onError: ({ type }) => {
        this.overflowed ||= type === 'max-buffer-size-exceeded';
      },
    });
  }

  /** The events that this chunk completes. */
  parse(chunk: Uint8Array): ServerSentEvent[] {
    const text = this.#decoder.decode(chunk);
    if (!text) return [];
    // The parser would hold an event back until it knows whether an LF follows its last CR.
    const rest = this.#endedInCr ? text.replace(/^\n/, '') : text;
    this.#endedInCr = text.endsWith('\r');
    return this.#feed(this.#endedInCr ? `${rest}\n` : rest);
  }

  /** Whether the stream stopped between events. If so, an empty event comes out of the parser as it went in. */
  endedWhole(): boolean {
    const [probe] = this.#feed(`${this.#decoder.end()}data\n\n`);
    return probe?.data === '' && probe.event === 'message' && probe.id === undefined;
  }

  #feed(text: string): ServerSentEvent[] {
    this.#events = [];
    this.#parser.feed(text);
    return this.#events;
  }
}
