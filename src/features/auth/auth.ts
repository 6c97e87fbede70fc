import { AbortError, RequestError } from '../../base/errors.js';
import { blame, type Failure } from '../../base/failure.js';
import { within } from '../../base/limits.js';
import { type Call, headersOf } from '../../core/call.js';
import { type HeaderChanges, mergeHeaders } from '../../http/request/headers.js';
import { type Grant, holdGrant, releaseGrant, retireGrant } from './tokens.js';

const blameAuth = blame(RequestError, 'failed in auth: see the cause');

/** Gets the credentials for the next attempt, renewed if the last got a 401. Another origin gets none. */
export async function authorize(call: Call): Promise<void> {
  const { auth } = call.settings;
  if (!auth || call.request.leftOrigin) return;
  const refused = call.renewal === 'due' && call.grant;
  call.credentials = await (refused ? renew(call, refused) : ask(call));
  if (refused) call.renewal = 'done';
  releaseGrant(call.grant);
  call.grant = holdGrant(auth, grantId(call, call.credentials));
}

async function renew(call: Call, refused: Grant): Promise<HeaderChanges> {
  const isRefused = (credentials: HeaderChanges): boolean => grantId(call, credentials) === refused.id;
  if (refused.issuer.latestId !== refused.id) {
    // The token may have been replaced since, by the application or by another call's refresh.
    const current = await ask(call);
    if (!isRefused(current)) return current;
  }
  const begins = !refused.refresh;
  const fresh = await shareRefresh(call, refused, begins);
  if (isRefused(fresh)) retireGrant(refused);
  if (begins) return fresh;

  // A call that joined asks for itself, since a signature fits only the request that it was made for.
  const own = await ask(call);
  // What `auth` reads may lag behind the refresh, and the one resend must not be spent on the refused token.
  return isRefused(own) && !isRefused(fresh) ? { ...own, authorization: fresh.authorization } : own;
}

async function shareRefresh(call: Call, grant: Grant, begins: boolean): Promise<HeaderChanges> {
  // The refresh has a signal of its own: other calls still need it if this one is aborted.
  grant.controller ??= new AbortController();
  grant.refresh ??= invoke(call, true, grant.controller);
  const fresh = await within(call.limits, grant.refresh, blameAuth).catch((failure: Failure) => {
    // A second refresh beside the first may void a rotating token, so a joiner's short deadline starts none.
    grant.orphaned ||= begins;
    if (grant.orphaned && failure.type !== AbortError) retireGrant(grant);
    throw failure;
  });
  grant.controller = undefined;
  return fresh;
}

function ask(call: Call): Promise<HeaderChanges> {
  const controller = new AbortController();
  return within(call.limits, invoke(call, false, controller), blameAuth).catch((failure) => {
    controller.abort();
    throw failure;
  });
}

async function invoke(call: Call, refresh: boolean, { signal }: AbortController): Promise<HeaderChanges> {
  const { auth, scope } = call.settings;
  const { method, url, body } = call.request;
  const headers = new Headers(headersOf(call, call.request));
  const given =
    (await auth?.({ refresh, method, url: url.href, headers, body: body.payload, scope, signal })) || {};
  return mergeHeaders({}, typeof given === 'string' ? { authorization: given } : given, 'auth');
}

/** Other credentials may differ on every request, as signatures do: they count as one per origin and scope. */
function grantId(call: Call, { authorization = '' }: HeaderChanges): string {
  return `${/^bearer /i.test(authorization) ? authorization : call.url.origin}\n${call.settings.scope}`;
}
