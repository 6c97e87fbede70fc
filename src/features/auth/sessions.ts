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
  /** Identifies the credentials that it replaces. */
  readonly of: string;
  readonly credentials: Promise<HeaderChanges>;
  /** Aborts it. Cleared once it has finished. */
  controller: AbortController | undefined;
  /** The call that began it has stopped waiting for it. */
  orphaned: boolean;
}

/** What one `auth` function has returned. */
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

/** When the last call leaves, its refresh is aborted. */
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
