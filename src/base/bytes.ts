/** `Uint8Array<ArrayBuffer>`, which `fetch` and `Blob` ask for, spelt so that TypeScript 5.4 can read it. */
export type Bytes = ReturnType<Uint8Array['slice']>;
