/** `Uint8Array<ArrayBuffer>`, which `fetch` and `Blob` ask for, spelt so that TypeScript 5.4 can read it. */
export type Bytes = ReturnType<Uint8Array['slice']>;

interface Classes {
  ArrayBuffer: ArrayBuffer;
  Blob: Blob;
  File: File;
  FormData: FormData;
  ReadableStream: ReadableStream<Uint8Array>;
  URLSearchParams: URLSearchParams;
}

/** Like `instanceof`, but also true of another realm's or library's, and safe where the class is missing. */
export function isA<Name extends keyof Classes>(name: Name, value: unknown): value is Classes[Name] {
  const own = globalThis[name];
  return Object.prototype.toString.call(value) === `[object ${name}]` || (!!own && value instanceof own);
}

export function isBlob(value: unknown): value is Blob {
  return isA('Blob', value) || isA('File', value);
}

/** The same memory, not a copy. */
export function viewBytes(source: ArrayBufferLike | ArrayBufferView): Uint8Array {
  return ArrayBuffer.isView(source)
    ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
    : new Uint8Array(source);
}

export function byteLengthOf(content: Blob | Uint8Array): number {
  return isBlob(content) ? content.size : content.length;
}

/** Not every Blob has `arrayBuffer`. Those that lack it come with a FileReader. */
export async function readBlob(blob: Blob): Promise<Bytes> {
  const buffer =
    blob.arrayBuffer?.() ??
    new Promise((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve(reader.result as ArrayBuffer);
      reader.onerror = () => reject(reader.error);
      reader.readAsArrayBuffer(blob);
    });
  return new Uint8Array(await buffer);
}
