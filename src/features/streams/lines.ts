import * as is from '../../base/checks.js';
import { DecodeError } from '../../base/errors.js';
import { Failure, failingAs } from '../../base/failure.js';
import { quietly } from '../../base/quietly.js';
import type { Schema } from '../../base/schema.js';
import { askAtOnce } from '../../core/attempt/ask.js';
import { validate } from '../../core/attempt/validate.js';
import { decoderFor } from '../../http/response/decode.js';
import { ChunkDecoder } from './chunk-decoder.js';
import type { AnyClient } from './client.js';
import { oneByOne } from './one-by-one.js';
import { isLongerThan, maxItemBytesOf, tooLong } from './size-limit.js';
import { StreamedCall, type StreamOptions } from './streamed-call.js';

export interface LinesOptions extends StreamOptions {
  /** Any Standard Schema. It validates each value and sets its type. */
  schema?: Schema | undefined;
}

const ACCEPT = 'application/x-ndjson, application/jsonl, application/json;q=0.9, text/plain;q=0.8';

/**
 * Reads newline-delimited JSON, one value at a time. It cannot resume, so a break throws. Nothing is sent
 * until the loop begins.
 * @throws TypeError for a bad option, with nothing sent. The loop throws a `RequestError`.
 */
export function lines<Value>(
  api: AnyClient,
  path: string | URL,
  options: LinesOptions & { schema: Schema<Value> },
): AsyncIterableIterator<Value>;
export function lines<Value = unknown>(
  api: AnyClient,
  path: string | URL,
  options?: LinesOptions,
): AsyncIterableIterator<NoInfer<Value>>;
export function lines(
  api: AnyClient,
  path: string | URL,
  options: LinesOptions = {},
): AsyncIterable<unknown> {
  const { schema, ...rest } = options;
  if (schema !== undefined) is.check('schema', schema, is.schema);
  const source = new StreamedCall(api, path, rest);
  return oneByOne(source, readValues(source, schema, maxItemBytesOf(source, rest)));
}

async function* readValues(
  source: StreamedCall,
  schema: Schema | undefined,
  maxBytes: number,
): AsyncGenerator<unknown[]> {
  const { settings, request, limits } = source.call;
  const parseJson = (text: string): unknown => askAtOnce('parseJson', () => settings.parseJson(text));
  const decoder = new ChunkDecoder(
    decoderFor(await source.open({ accept: request.headers.accept ?? ACCEPT })),
  );
  let lineNumber = 0;
  let rest = '';
  for (let isLast = false; !isLast; ) {
    // A line this long is rejected below, so it need not grow any further.
    const chunk = rest.length > maxBytes ? undefined : await source.read();
    isLast = !chunk;
    const texts = (chunk ? decoder.decode(chunk) : decoder.end()).split('\n');
    texts[0] = rest + texts[0];
    if (!isLast) rest = texts.pop() as string;
    const values: unknown[] = [];
    try {
      for (const text of texts) {
        lineNumber++;
        if (isLongerThan(text, maxBytes)) throw tooLong('a line', maxBytes);
        if (!text.trim()) continue;
        const value = isLast ? parseLast(text, parseJson) : parseJson(text);
        values.push(schema ? await validate(schema, value, limits) : value);
      }
    } catch (cause) {
      // The lines before the bad one are good, even if they came in the same chunk.
      yield values;
      const failure = failingAs(DecodeError, 'got text that is not JSON')(cause);
      failure.message += `, on line ${lineNumber}`;
      throw failure;
    }
    yield values;
  }
}

/** A last line needs no newline if it shows that it is whole, which a number cannot. */
function parseLast(text: string, parseJson: (text: string) => unknown): unknown {
  const value = /\d$/.test(text) ? undefined : quietly(() => parseJson(text));
  if (value === undefined)
    throw new Failure(DecodeError, 'got a last line that is truncated and has no newline');
  return value;
}
