import { ChunkDecoder } from './chunk-decoder.js';
import { isLongerThan } from './size-limit.js';

export interface ServerSentEvent {
  /** `'message'` unless the server named it. */
  event: string;
  data: string;
  /** The id that came with this very event. */
  id: string | undefined;
}

/** An id with no data. It is no event, but it says where to resume. */
export interface Checkpoint {
  event: string;
  data: undefined;
  id: string;
}

/** What the lines between two blank ones amount to. */
export type Block = ServerSentEvent | Checkpoint;

/** An unfinished line is counted with the name of its field. */
const FIELD_NAME_CHARS = 'event: '.length;

/** How much an event's lines may hold beside its data. Empty lines of data cost memory too. */
const FRAMING_CHARS = 2 ** 16;

/** Turns the bytes of one connection into blocks, as the HTML standard says (§9.2.6). */
export class EventParser {
  /** An event was past the limit. The blocks before it have been returned, and the parser must not be used again. */
  overflowed = false;
  /** The wait that the server wants before a reconnection. */
  retryMs: number | undefined;

  readonly #decoder = new ChunkDecoder();
  #unfinishedLine = '';
  #endedInCr = false;

  // The current block.
  #id: string | undefined;
  #name = '';
  #dataLines: string[] = [];
  #dataChars = 0;
  #charsSinceData = 0;

  constructor(readonly maxBytes: number) {}

  /** The blocks that this chunk completes. */
  parse(chunk: Uint8Array): Block[] {
    const text = this.#withPlainNewlines(this.#decoder.decode(chunk));
    const blocks: Block[] = [];
    let start = 0;
    for (let end = text.indexOf('\n'); end >= 0 && !this.overflowed; end = text.indexOf('\n', start)) {
      const line = this.#unfinishedLine + text.slice(start, end);
      this.#unfinishedLine = '';
      start = end + 1;
      if (line) this.#readField(line);
      else this.#endBlock(blocks);
    }
    this.#unfinishedLine += text.slice(start);
    this.overflowed ||= this.#dataChars + this.#unfinishedLine.length > this.maxBytes + FIELD_NAME_CHARS;
    return blocks;
  }

  /**
   * What is left when the stream ends cleanly, or `undefined` if it ends in mid-event. Some servers leave
   * out the last blank line, so whole lines of data make an event.
   */
  end(): Block[] | undefined {
    if (this.#unfinishedLine || this.#decoder.end()) return undefined;
    if (this.#dataLines.length === 0 && (this.#name || this.#id !== undefined)) return undefined;
    const blocks: Block[] = [];
    this.#endBlock(blocks);
    return blocks;
  }

  /** A line ends in CR, LF or both, and a chunk may end between the two. */
  #withPlainNewlines(text: string): string {
    if (!text) return text;
    const rest = this.#endedInCr && text.startsWith('\n') ? text.slice(1) : text;
    this.#endedInCr = text.endsWith('\r');
    return rest.includes('\r') ? rest.replace(/\r\n?/g, '\n') : rest;
  }

  /** A comment is a field with no name, and is ignored like any that is unknown. */
  #readField(line: string): void {
    const colon = line.indexOf(':');
    const value = colon < 0 ? '' : line.slice(line[colon + 1] === ' ' ? colon + 2 : colon + 1);
    switch (colon < 0 ? line : line.slice(0, colon)) {
      case 'data':
        this.#dataLines.push(value);
        this.#dataChars += value.length;
        break;
      case 'id':
        if (!value.includes('\0')) this.#id = value;
        break;
      case 'event':
        this.#name = value;
        break;
      case 'retry':
        if (/^\d+$/.test(value)) this.retryMs = Number(value);
    }
    if (this.#dataLines.length > 0) this.#charsSinceData += line.length + 1;
    this.overflowed = this.#charsSinceData > this.maxBytes + FRAMING_CHARS;
  }

  #endBlock(blocks: Block[]): void {
    const lines = this.#dataLines;
    const data = lines.length > 1 ? lines.join('\n') : lines[0];
    const block = { event: this.#name || 'message', data, id: this.#id };
    this.overflowed = isLongerThan(data ?? '', this.maxBytes);
    if (!this.overflowed && (data ?? block.id) !== undefined) blocks.push(block as Block);
    this.#id = undefined;
    this.#name = '';
    this.#dataLines = [];
    this.#dataChars = this.#charsSinceData = 0;
  }
}
