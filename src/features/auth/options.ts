import * as is from '../../base/checks.js';
import type { OptionTable } from '../../base/option-table.js';
import type { Awaitable } from '../../base/types.js';
import type { Context } from '../../core/call/hooks.js';
import type { HeadersInput } from '../../http/request/headers.js';
import type { Payload } from '../../http/transport.js';

export interface AuthContext {
  /** The last credentials were rejected: fetch new ones, and keep them for the calls that follow. */
  refresh: boolean;
  method: string;
  url: string;
  /** Including those that plugins have set. */
  headers: Headers;
  /** Exactly what will be sent. */
  body: Payload | undefined;
  scope: string | undefined;
  context: Context;
  /** Aborts when no call waits for the credentials any more. */
  signal: AbortSignal;
}

/** Returns the Authorization value, a map of headers, or nothing to send no credentials. */
export type Auth = (context: AuthContext) => Awaitable<string | HeadersInput | null | undefined>;

export interface AuthOptions {
  /** Called before each attempt, to get its credentials. */
  auth?: Auth | undefined;
}

export const AUTH_OPTIONS: OptionTable<AuthOptions> = { auth: { rule: is.callback } };
