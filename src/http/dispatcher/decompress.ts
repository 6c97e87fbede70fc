import { pipeline, type Readable, type Transform } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';

// As in `fetch`, the input may end without a trailer: an empty body, such as a HEAD's, has none.
const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const unbrotli = (): Transform => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH });

const DECODERS = new Map([
  ['gzip', unzip],
  ['x-gzip', unzip],
  ['deflate', unzip],
  ['br', unbrotli],
]);

/** Each decoder takes memory, and no honest server stacks more. */
const MAX_CODINGS = 5;

/** Undoes a Content-Encoding. As in `fetch`, a body with a coding that we do not know is left as it is. */
export function decompress(
  body: Readable,
  encoding: string | null,
  onError: (error: Error) => void,
): Readable {
  const codings = encoding?.toLowerCase().split(',').reverse() ?? [];
  if (codings.length > MAX_CODINGS) {
    const error = new Error(`The body has over ${MAX_CODINGS} content codings.`);
    onError(error);
    return body.destroy(error);
  }
  const decoders = codings.map((coding) => DECODERS.get(coding.trim()));
  if (!decoders.every((create) => create !== undefined)) return body;
  return decoders.reduce<Readable>(
    (source, create) => pipeline(source, create(), (error) => error && onError(error)),
    body,
  );
}
