// The platform's encoder picks a new boundary each time, so a server that hashes the body would treat
// a retry as a different request. This encoder follows the HTML standard's "multipart/form-data encoding
// algorithm", takes the boundary from its caller, and reads no file into memory.
import { isBlob, readBlob } from '../../base/bytes.js';
import { refuse } from '../../base/checks.js';
import { entriesOfForm } from '../runtime.js';

/** Each part as its headers and its content. */
export type FormParts = readonly (readonly [string, string | Blob])[];

const toCrlf = (text: string): string => text.replace(/\r\n?|\n/g, '\r\n');
const quote = (name: string): string => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;

/** @throws TypeError if the form, or a file in it, has a type that cannot be read. */
export function splitForm(form: FormData): FormParts {
  return entriesOfForm(form).map(([name, value]) => {
    const head = `Content-Disposition: form-data; name=${quote(toCrlf(name))}`;
    if (typeof value !== 'object' || !value) return [head, toCrlf(`${value}`)];
    if (!isBlob(value)) refuse(`body: ${name} must be text or a File. To read a uri, use fetch and blob().`);
    const type = value.type || 'application/octet-stream';
    return [`${head}; filename=${quote((value as File).name ?? 'blob')}\r\nContent-Type: ${type}`, value];
  });
}

/** @throws TypeError for another library's file, which `Blob` would turn into the text "[object File]". */
export function joinForm(parts: FormParts, boundary: string): Blob {
  if (parts.some(([, content]) => isForeignFile(content)))
    refuse("body: a form's files must be of the global File class.");
  const chunks = parts.flatMap(([head, content]) => [`--${boundary}\r\n${head}\r\n\r\n`, content, '\r\n']);
  return new Blob([...chunks, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
}

const SLICE_BYTES = 2 ** 20;
/** RFC 2046 §5.1.1. Slices overlap by this much, so that no boundary is split between two slices. */
const MAX_BOUNDARY_CHARS = 70;

/**
 * Returns the first numbered boundary that the form does not contain. The same form always gets the same
 * boundary, and no content can be mistaken for the start of a part. Files are read one slice at a time.
 */
export async function firstFreeBoundary(form: FormParts): Promise<string> {
  const taken = new Set<string>();
  const search = (text: string): void => {
    for (const [found] of text.matchAll(/surefetch-\d+-boundary/g)) taken.add(found);
  };
  for (const piece of form.flat()) {
    if (typeof piece === 'string') search(piece);
    else {
      for (let start = 0; start < piece.size; start += SLICE_BYTES) {
        const bytes = await readBlob(piece.slice(start, start + SLICE_BYTES + MAX_BOUNDARY_CHARS));
        search(new TextDecoder().decode(bytes));
      }
    }
  }
  for (let number = 0; ; number++) {
    const boundary = `surefetch-${number}-boundary`;
    if (!taken.has(boundary)) return boundary;
  }
}

export function isForeignFile(content: string | Blob): content is Blob {
  return typeof content !== 'string' && !((content as object) instanceof Blob);
}
