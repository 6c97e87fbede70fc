/** `text` in UTF-8, with one character for each byte, as a header and `btoa` take it. */
export function utf8Bytes(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join('');
}
