import { AbortError, RequestError } from '../errors/errors.js';
import { blame, type Failure } from '../errors/failure.js';
import type { Auth } from '../options.js';
import { type HeaderChanges, type HeaderMap, mergeHeaders } from '../request/headers.js';
import type { Call } from './call.js';
import { within } from './limits.js';

/** The calls in flight that were given one token. They share one refresh. */
export interface Grant {
  readonly id: string;
  holders: number;
  refresh?: Promise<HeaderChanges>;
  controller?: AbortController;
  /** The call that began the refresh has stopped waiting for it. */
  orphaned?: boolean;
}

interface Issuer {
  readonly grants: Map<string, Grant>;
  /** The grant that `auth` gave last. */
  latestId?: string;
}

const issuers = new WeakMap<Auth, Issuer>();

const blameAuth = blame(RequestError, 'failed in auth: see the cause');

/** The headers that `auth` adds to the next attempt, renewed if the last attempt got a 401. */
export async function authorize(call: Call, auth: Auth, headers: HeaderMap): Promise<HeaderChanges> {
  const issuer: Issuer = issuers.get(auth) ?? { grants: new Map() };
  issuers.set(auth, issuer);

  const invoke = async (refresh: boolean, { signal }: AbortController): Promise<HeaderChanges> => {
    const { method, url, body } = call.request;
    const context = { method, url: url.href, headers: new Headers(headers), body: body.payload };
    const given = (await auth({ ...context, refresh, scope: call.settings.scope, signal })) || {};
    return mergeHeaders({}, typeof given === 'string' ? { authorization: given } : given, 'auth');
  };
  const stale = call.renewal === 'due' && call.grant;
  const credentials = await (stale ? renew(call, issuer, stale, invoke) : ask(call, invoke));
  if (stale) call.renewal = 'done';

  releaseGrant(call);
  const id = grantId(call, credentials);
  call.grant = issuer.grants.get(id) ?? { id, holders: 0 };
  call.grant.holders++;
  issuer.grants.set(id, call.grant);
  issuer.latestId = id;
  return credentials;
}

export function releaseGrant(call: Call): void {
  const { grant, settings } = call;
  call.grant = undefined;
  if (!grant || --grant.holders > 0) return;
  retire(settings.auth && issuers.get(settings.auth), grant);
  grant.controller?.abort();
}

type Invoke = (refresh: boolean, controller: AbortController) => Promise<HeaderChanges>;

function ask(call: Call, invoke: Invoke): Promise<HeaderChanges> {
  const controller = new AbortController();
  return within(call.limits, invoke(false, controller), blameAuth).catch((failure) => {
    controller.abort();
    throw failure;
  });
}

async function renew(call: Call, issuer: Issuer, stale: Grant, invoke: Invoke): Promise<HeaderChanges> {
  if (issuer.latestId !== stale.id) {
    // The token may have been replaced since, by the application or by another call's refresh.
    const current = await ask(call, invoke);
    if (grantId(call, current) !== stale.id) return current;
  }
  const first = !stale.refresh;
  // The refresh has a signal of its own: other calls still need it if this one is aborted.
  stale.controller ??= new AbortController();
  stale.refresh ??= invoke(true, stale.controller);
  const fresh = await within(call.limits, stale.refresh, blameAuth).catch((failure: Failure) => {
    // A second refresh beside the first may void a rotating token, so a joiner's short deadline starts none.
    stale.orphaned ||= first;
    if (stale.orphaned && failure.type !== AbortError) retire(issuer, stale);
    throw failure;
  });
  stale.controller = undefined;
  const replaced = grantId(call, fresh) !== stale.id;
  if (!replaced) retire(issuer, stale);
  if (first) return fresh;
  // The others ask for themselves, since a signature fits only the request that it was made for. What
  // `auth` reads may lag behind the refresh, and the one resend must not be spent on the refused token.
  const own = await ask(call, invoke);
  return replaced && grantId(call, own) === stale.id ? { ...own, authorization: fresh.authorization } : own;
}

/** Lets later calls with the same token start a refresh of their own. */
function retire(issuer: Issuer | undefined, grant: Grant): void {
  if (issuer?.grants.get(grant.id) === grant) issuer.grants.delete(grant.id);
}

/** Other credentials may differ on every request, as signatures do: they count as one per origin and scope. */
function grantId(call: Call, { authorization = '' }: HeaderChanges): string {
  return `${/^bearer /i.test(authorization) ? authorization : call.url.origin}\n${call.settings.scope}`;
}
