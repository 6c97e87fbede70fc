import { HTTP_TOKEN } from '../../base/checks.js';
import type { ResponseHead } from '../transport.js';

/** Names and values in turn. Behind an interceptor, the values of a repeated header come as one array. */
export type RawHeaders = (Buffer | Buffer[])[];

/** HTTP's own whitespace only: `trim` would also take 0xA0, the last byte of many UTF-8 letters. */
const TRAILING_SPACE = /(?<![ \t])[ \t]+$/;

/** An answer's head as undici gives it. Most calls read a header or two, so nothing is decoded unasked. */
export class RawHead implements ResponseHead {
  readonly redirected = false;
  #headers: Headers | undefined;

  constructor(
    readonly status: number,
    readonly url: string,
    private readonly raw: RawHeaders,
  ) {}

  readonly header = (name: string): string | null => {
    const values: string[] = [];
    for (let index = 0; index < this.raw.length; index += 2) {
      if (this.raw[index]?.length === name.length && this.#nameAt(index) === name) {
        values.push(...this.#valuesAt(index));
      }
    }
    return values.length > 0 ? values.join(', ') : null;
  };

  get headers(): Headers {
    if (this.#headers) return this.#headers;
    this.#headers = new Headers();
    for (let index = 0; index < this.raw.length; index += 2) {
      // undici lets through names that `Headers` would throw on, such as one with a space before its colon.
      const name = this.#nameAt(index).trim();
      if (HTTP_TOKEN.test(name)) for (const value of this.#valuesAt(index)) this.#headers.append(name, value);
    }
    return this.#headers;
  }

  #nameAt(index: number): string {
    return `${this.raw[index]}`.toLowerCase();
  }

  #valuesAt(index: number): string[] {
    const given = this.raw[index + 1] ?? [];
    const values = Array.isArray(given) ? given : [given];
    return values.map((value) => value.toString('latin1').replace(TRAILING_SPACE, ''));
  }
}
