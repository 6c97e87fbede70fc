import type { HeaderChanges } from '../../http/request/headers.js';
import type { Call } from '../call/call.js';

/** Where the attempts of one call get their credentials. */
export interface Authenticator {
  /** `renew` says that the last ones were refused. @throws Failure */
  credentials(call: Call, renew: boolean): Promise<HeaderChanges>;
  /** The call needs no more. */
  release(): void;
}

/** Gives `undefined` for a call that has no credentials. */
export type Authenticate = (call: Call) => Authenticator | undefined;
