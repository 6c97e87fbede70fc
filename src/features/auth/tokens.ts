import type { HeaderChanges } from '../../http/request/headers.js';
import type { Auth } from '../options.js';

/** The calls in flight that were given one token. They share one refresh. */
export interface Grant {
  readonly id: string;
  readonly issuer: Issuer;
  holders: number;
  refresh?: Promise<HeaderChanges>;
  /** Stops the refresh, for as long as that runs. */
  controller?: AbortController;
  /** The call that began the refresh has stopped waiting for it. */
  orphaned?: boolean;
}

/** What one `auth` function has given out. */
interface Issuer {
  readonly grants: Map<string, Grant>;
  latestId?: string;
}

const issuers = new WeakMap<Auth, Issuer>();

export function holdGrant(auth: Auth, id: string): Grant {
  const issuer: Issuer = issuers.get(auth) ?? { grants: new Map() };
  const grant = issuer.grants.get(id) ?? { id, issuer, holders: 0 };
  issuers.set(auth, issuer);
  issuer.grants.set(id, grant);
  issuer.latestId = id;
  grant.holders++;
  return grant;
}

/** The last holder to leave takes the refresh with it. */
export function releaseGrant(grant: Grant | undefined): void {
  if (!grant || --grant.holders > 0) return;
  retireGrant(grant);
  grant.controller?.abort();
}

/** Lets later calls with the same token start a refresh of their own. */
export function retireGrant(grant: Grant): void {
  const { grants } = grant.issuer;
  if (grants.get(grant.id) === grant) grants.delete(grant.id);
}
