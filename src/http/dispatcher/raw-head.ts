import { HTTP_TOKEN } from '../../base/checks.js';
import type { ResponseHead } from '../transport.js';
import type { RawHeaders } from './callbacks.js';

/** HTTP's own whitespace only: `trim` would also take 0xA0, the last byte of many UTF-8 letters. */
const TRAILING_SPACE = /(?<![ \t])[ \t]+$/;

/** A response's head in undici's raw form. Most calls read few headers, so each is decoded on demand. */
export class RawHead implements ResponseHead {
  readonly redirected = false;
  #headers: Headers | undefined;

  constructor(
    readonly status: number,
    readonly statusText: string,
    readonly url: string,
    private readonly raw: RawHeaders,
  ) {}

  readonly header = (name: string): string | null => {
    let joined: string | null = null;
    for (let index = 0; index < this.raw.length; index += 2) {
      if (this.raw[index]?.length !== name.length || this.#nameAt(index) !== name) continue;
      const value = this.#valuesAt(index).join(', ');
      joined = joined === null ? value : `${joined}, ${value}`;
    }
    return joined;
  };

  get headers(): Headers {
    this.#headers ??= new Headers(this.fields());
    return this.#headers;
  }

  fields(): [name: string, value: string][] {
    const fields: [string, string][] = [];
    for (let index = 0; index < this.raw.length; index += 2) {
      // undici lets through names that `Headers` would throw on, such as one with a space before its colon.
      const name = this.#nameAt(index).trim();
      if (HTTP_TOKEN.test(name)) for (const value of this.#valuesAt(index)) fields.push([name, value]);
    }
    return fields;
  }

  #nameAt(index: number): string {
    return toLatin1(this.raw[index] as Buffer | string).toLowerCase();
  }

  #valuesAt(index: number): string[] {
    const given = this.raw[index + 1] ?? [];
    const values = Array.isArray(given) ? given : [given];
    return values.map((value) => toLatin1(value).replace(TRAILING_SPACE, ''));
  }
}

/** One character per byte, as `Headers` requires. */
function toLatin1(value: Buffer | string): string {
  if (typeof value !== 'string') return value.toString('latin1');
  return /[^\0-\xff]/.test(value) ? Buffer.from(value).toString('latin1') : value;
}
