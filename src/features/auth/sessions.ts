import type { HeaderChanges } from '../../http/request/headers.js';
import type { Auth } from './options.js';

/** The calls in flight that were given one token. They share one refresh. */
export interface Session {
  readonly id: string;
  readonly issuer: Issuer;
  members: number;
  refresh?: Refresh;
}

export interface Refresh {
  /** Stands for the credentials that it is to replace. */
  readonly of: string;
  readonly credentials: Promise<HeaderChanges>;
  /** Stops it, for as long as it runs. */
  controller: AbortController | undefined;
  /** The call that began it has stopped waiting for it. */
  orphaned: boolean;
}

/** What one `auth` function has given out. */
interface Issuer {
  readonly sessions: Map<string, Session>;
  latestId?: string;
}

const issuers = new WeakMap<Auth, Issuer>();

export function joinSession(auth: Auth, id: string): Session {
  const issuer: Issuer = issuers.get(auth) ?? { sessions: new Map() };
  const session = issuer.sessions.get(id) ?? { id, issuer, members: 0 };
  issuers.set(auth, issuer);
  issuer.sessions.set(id, session);
  issuer.latestId = id;
  session.members++;
  return session;
}

/** The last member to leave takes the refresh with it. */
export function leaveSession(session: Session | undefined): void {
  if (!session || --session.members > 0) return;
  closeSession(session);
  session.refresh?.controller?.abort();
}

/** Lets later calls with the same token start a refresh of their own. */
export function closeSession(session: Session): void {
  const { sessions } = session.issuer;
  if (sessions.get(session.id) === session) sessions.delete(session.id);
}
