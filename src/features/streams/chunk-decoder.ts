/** Turns a body into text, a chunk at a time. */
export class ChunkDecoder {
  readonly #streaming: TextDecoder;
  /** Most chunks of UTF-8 hold whole characters, and Node decodes those much faster outside a stream. */
  readonly #whole: TextDecoder | undefined;
  #endedInAscii = false;

  constructor(decoder = new TextDecoder()) {
    this.#streaming = decoder;
    this.#whole = decoder.encoding === 'utf-8' ? new TextDecoder('utf-8', { ignoreBOM: true }) : undefined;
  }

  decode(chunk: Uint8Array): string {
    const beginsWhole = this.#endedInAscii;
    this.#endedInAscii = (chunk.at(-1) ?? 0x80) < 0x80;
    return this.#whole && beginsWhole && this.#endedInAscii
      ? this.#whole.decode(chunk)
      : this.#streaming.decode(chunk, { stream: true });
  }

  /** What is left of a character that the body ended in. */
  end(): string {
    return this.#streaming.decode();
  }
}
