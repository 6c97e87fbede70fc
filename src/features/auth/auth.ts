import { AbortError, RequestError } from '../../base/errors.js';
import { type Failure, failingAs } from '../../base/failure.js';
import { within } from '../../base/limits.js';
import type { Authenticator } from '../../core/call/call.js';
import { type Call, headersOf } from '../../core/call/call.js';
import { type HeaderChanges, mergeHeaders } from '../../http/request/headers.js';
import type { Auth, AuthOptions } from './options.js';
import { closeSession, joinSession, leaveSession, type Refresh, type Session } from './sessions.js';

export const authenticate = ({ settings }: Call): Authenticator | undefined => {
  const { auth } = settings as AuthOptions;
  return auth && new CallAuth(auth);
};

const authFailure = failingAs(RequestError, 'failed in auth: see the cause');

/** Gets the credentials for one call's attempts, and shares a refresh with other calls. */
class CallAuth implements Authenticator {
  readonly #auth: Auth;
  #session: Session | undefined;
  #last: HeaderChanges = {};

  constructor(auth: Auth) {
    this.#auth = auth;
  }

  async credentials(call: Call, renew: boolean): Promise<HeaderChanges> {
    this.#last = await (renew && this.#session ? this.#renew(call, this.#session) : this.#ask(call));
    this.#join(sessionIdOf(call, this.#last));
    return this.#last;
  }

  release(): void {
    leaveSession(this.#session);
  }

  #join(id: string): Session {
    leaveSession(this.#session);
    this.#session = joinSession(this.#auth, id);
    return this.#session;
  }

  async #renew(call: Call, session: Session): Promise<HeaderChanges> {
    const rejected = identityOf(this.#last);
    if (session.issuer.latestId !== session.id) {
      // The token may have been replaced since, by the application or by another call's refresh.
      const current = await this.#ask(call);
      if (sessionIdOf(call, current) !== session.id) return current;
    }
    if (!session.refresh || session.refresh.of === rejected) return this.#refresh(call, session);

    // The refresh is for other credentials: another signature by the same secret, or another account's key.
    const succeeded = await this.#waitFor(call, session, session.refresh, false).catch((failure: Failure) => {
      if (failure.type !== RequestError) throw failure;
    });
    const current = succeeded && (await this.#ask(call));
    if (current && identityOf(current) !== rejected) return current;
    return this.#refresh(call, this.#join(`${session.id}\n${rejected}`));
  }

  /** Begins the session's refresh, or joins it. */
  async #refresh(call: Call, session: Session): Promise<HeaderChanges> {
    const rejected = identityOf(this.#last);
    const begins = !session.refresh;
    if (!session.refresh) {
      // It has a signal of its own: other calls still need it if this one is aborted.
      const controller = new AbortController();
      session.refresh = {
        of: rejected,
        credentials: this.#invoke(call, true, controller),
        controller,
        orphaned: false,
      };
    }
    const fresh = await this.#waitFor(call, session, session.refresh, begins);
    if (sessionIdOf(call, fresh) === sessionIdOf(call, this.#last)) closeSession(session);
    if (begins) return fresh;

    // A call that joined the refresh calls `auth` itself, since a signature fits only the request that it was made for.
    const own = await this.#ask(call);
    // What `auth` reads may lag behind the refresh, and the one resend must not be spent on the rejected token.
    return isBearer(own) && identityOf(own) === rejected
      ? { ...own, authorization: fresh.authorization }
      : own;
  }

  async #waitFor(call: Call, session: Session, refresh: Refresh, begins: boolean): Promise<HeaderChanges> {
    const fresh = await within(call.limits, refresh.credentials, authFailure).catch((failure: Failure) => {
      // A second refresh may revoke a rotating token. So a joined call that times out leaves the first one running.
      refresh.orphaned ||= begins;
      if (refresh.orphaned && failure.type !== AbortError) closeSession(session);
      throw failure;
    });
    refresh.controller = undefined;
    return fresh;
  }

  #ask(call: Call): Promise<HeaderChanges> {
    const controller = new AbortController();
    return within(call.limits, this.#invoke(call, false, controller), authFailure).catch((failure) => {
      controller.abort();
      throw failure;
    });
  }

  async #invoke(call: Call, refresh: boolean, { signal }: AbortController): Promise<HeaderChanges> {
    const { context, request, settings } = call;
    const given = await this.#auth.call(undefined, {
      refresh,
      method: request.method,
      url: request.url.href,
      headers: new Headers(headersOf(call, request)),
      body: request.body.payload,
      scope: settings.scope,
      context,
      signal,
    });
    return mergeHeaders(
      {},
      given && typeof given === 'string' ? { authorization: given } : given || {},
      'auth',
    );
  }
}

function isBearer({ authorization = '' }: HeaderChanges): boolean {
  return /^bearer /i.test(authorization);
}

/** Equal only for credentials that belong to the same account. */
function identityOf(credentials: HeaderChanges): string {
  return JSON.stringify(isBearer(credentials) ? credentials.authorization : credentials);
}

/** Credentials other than a bearer token may differ on each request. They share a session by origin and scope. */
function sessionIdOf(call: Call, credentials: HeaderChanges): string {
  return `${isBearer(credentials) ? credentials.authorization : call.url.origin}\n${call.settings.scope}`;
}
