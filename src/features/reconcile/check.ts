import { isA, isBlob } from '../../base/bytes.js';
import { DecodeError, type Outcome, RequestError, TimeoutError } from '../../base/errors.js';
import { Failure, failingAs } from '../../base/failure.js';
import { membersOf } from '../../base/json.js';
import { attemptLimits, checkLimits, within } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import { validate } from '../../core/attempt/validate.js';
import { type Call, headersOf, type Settings } from '../../core/call/call.js';
import { type History, Ledger } from '../../core/outcome/ledger.js';
import type { Report } from '../../core/outcome/report.js';
import { isStream, JSON_TYPE } from '../../http/request/body.js';
import { mediaTypeOf } from '../../http/response/decode.js';
import type { CheckReport } from '../writes/reconciler.js';
import type { Reconcile } from './options.js';

const signalsOfChecks = /* @__PURE__ */ new WeakSet<object>();

/** A check may search by POST. If that search were checked too, each check would start another. */
export function isMadeByCheck({ signal }: Settings): boolean {
  return signal.some((one) => signalsOfChecks.has(one));
}

/**
 * Runs `reconcile.check` once, and adds its result to `history`. `sinceDoubtMs` counts from the latest time at
 * which an attempt in doubt can have ended. It never rejects.
 */
export async function checkWrite(
  reconcile: Reconcile,
  call: Call,
  history: History,
  sinceDoubtMs: number,
): Promise<CheckReport> {
  const withinMs = reconcile.within;
  const { said, data, failure } = await ask(reconcile, call);
  const ledger = new Ledger(history);
  ledger.recordCheck({ said, sinceDoubtMs, withinMs });
  const report = { ...ledger.findings, attempts: 0, key: call.key?.value };
  if (said === 'applied') return { ...report, result: 'found', ...(await responseOf(call, data)) };
  if (report.ruledOut) return { ...report, result: 'missing', failure: lookedUp('did not find it') };

  const result = sinceDoubtMs < (withinMs ?? 0) ? 'early' : 'inconclusive';
  if (failure) return { ...report, result, failure, hasFailed: true };
  if (said === 'unknown') return { ...report, result, failure: lookedUp('could not tell') };
  const caveat = withinMs === undefined ? ', which proves nothing without reconcile.within' : ' yet';
  return {
    ...report,
    result,
    failure: lookedUp(`did not find it${report.outcome === 'unknown' ? caveat : ''}`),
  };
}

function lookedUp(result: string, members?: Failure['members']): Failure {
  return new Failure(RequestError, `was looked up, and reconcile.check ${result}`, members);
}

/** A check gets as long as an attempt does. Its signal aborts once nobody waits for it. */
async function ask(
  reconcile: Reconcile,
  call: Call,
): Promise<{ said: Outcome; data?: unknown; failure?: Failure }> {
  const { method, url, route, context, settings, limits } = call;
  const own = attemptLimits(limits, settings.timeout);
  const controller = new AbortController();
  const { signal } = controller;
  signalsOfChecks.add(signal);
  try {
    checkLimits(limits);
    const request = {
      method,
      url: url.href,
      route,
      body: bodyOf(call),
      scope: settings.scope,
      context,
      signal,
    };
    const { outcome, data } = membersOf(await within(own, reconcile.check(request)));
    return { said: outcome === 'applied' || outcome === 'not-applied' ? outcome : 'unknown', data };
  } catch (cause) {
    controller.abort();
    return { said: 'unknown', failure: failureOfCheck(cause) };
  }
}

/** Shows only the name of what a check threw, since its message may quote a secret. */
function failureOfCheck(cause: unknown): Failure {
  if (cause instanceof Failure) return cause.type === TimeoutError ? lookedUp('timed out') : cause;
  return lookedUp(`threw${cause instanceof Error ? ` (${cause.name})` : ''}`, { cause });
}

/** The body in the form that a reference is easiest to read from. It is a copy, so the check cannot change a resend. */
function bodyOf(call: Call): unknown {
  const { payload } = call.request.body;
  if (isStream(payload)) return undefined;
  const body = ArrayBuffer.isView(payload) ? payload.slice() : payload;
  const type = headersOf(call, call.request)['content-type'] ?? null;
  if (!/[/+]json$/.test(mediaTypeOf({ header: () => type }))) return body;
  const text = ArrayBuffer.isView(body) ? new TextDecoder().decode(body) : body;
  const parsed = typeof text === 'string' ? quietly(() => call.settings.parseJson(text)) : undefined;
  return parsed === undefined ? body : parsed;
}

const dataFailure = /* @__PURE__ */ failingAs(
  DecodeError,
  'was found by reconcile.check, whose data cannot be written as JSON',
);

/** The write's own response was lost, so this one is a plain 200 with no headers. */
async function responseOf(
  { settings, limits, url }: Call,
  found: unknown,
): Promise<Pick<Report, 'success' | 'failure'>> {
  const head = { status: 200, url: url.href, redirected: false, headers: new Headers(), header: () => null };
  try {
    const read = readAs(settings, found);
    const data = settings.schema ? await validate(settings.schema, read, limits) : read;
    return { success: { data, head, reconciled: true } };
  } catch (cause) {
    return { success: { data: undefined, head, reconciled: true }, failure: dataFailure(cause) };
  }
}

/** Reads the check's data as if the server had sent it as JSON. Data that has the type for `as` stays as it is. */
function readAs({ as = 'json', stringifyJson }: Settings, data: unknown): unknown {
  const text = (): string => (data === undefined ? '' : (stringifyJson(data) ?? ''));
  switch (as) {
    case 'json':
      return data;
    case 'text':
      return typeof data === 'string' ? data : text();
    case 'bytes':
      return ArrayBuffer.isView(data) ? data : new TextEncoder().encode(text());
    case 'blob':
      return isBlob(data) ? data : new Blob([text()], { type: JSON_TYPE });
    case 'stream':
      return isA('ReadableStream', data) ? data : new Blob([text()]).stream();
  }
}
