// The platform's encoder picks a new boundary each time, and a server that hashes the body would take
// the same form for another request. This one follows the HTML standard's "multipart/form-data encoding
// algorithm", takes the boundary from its caller, and reads no file into memory.

/** Each part as its headers and its content. */
export type FormParts = readonly (readonly [string, string | Blob])[];

const toCrlf = (text: string): string => text.replace(/\r\n?|\n/g, '\r\n');
const quote = (name: string): string => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;

export function splitForm(form: FormData): FormParts {
  return Array.from(form, ([name, value]) => {
    const head = `Content-Disposition: form-data; name=${quote(toCrlf(name))}`;
    if (typeof value === 'string') return [head, toCrlf(value)];
    const type = value.type || 'application/octet-stream';
    return [`${head}; filename=${quote(value.name)}\r\nContent-Type: ${type}`, value];
  });
}

export function joinForm(parts: FormParts, boundary: string): Blob {
  const chunks = parts.flatMap(([head, content]) => [`--${boundary}\r\n${head}\r\n\r\n`, content, '\r\n']);
  return new Blob([...chunks, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
}
