import { isA } from '../../base/bytes.js';
import { DecodeError, type Outcome, RequestError, TimeoutError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { membersOf } from '../../base/json.js';
import { checkLimits, createLimits, within } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import { validate } from '../../core/attempt/validate.js';
import { type Call, headersOf } from '../../core/call/call.js';
import { type History, Ledger } from '../../core/outcome/ledger.js';
import type { Report, Success } from '../../core/outcome/report.js';
import { isStream } from '../../http/request/body.js';
import { mediaTypeOf } from '../../http/response/decode.js';
import { isStoredFailure } from '../../policy/classify.js';
import { backoffMs } from '../../policy/decide.js';
import { keyTimeLeftMs } from '../../policy/key-age.js';
import { isBeyondReplay } from '../../policy/reconcile.js';

/** The report of one check. Unless the write was found, its `failure` says what the check came to. */
export interface CheckReport extends Report {
  /** The check's own word, believed or not. A check that threw or ran out of time said `'unknown'`. */
  readonly said: Outcome;
  /** Why the check gave no answer: what it threw is the `cause`, or else it was cut short. */
  readonly checkFailure?: Failure | undefined;
}

/** Whether a call that ended with this report has left its write in a doubt that no replay can settle. */
export function needsCheck(call: Call, report: Report): boolean {
  return report.outcome === 'unknown' && !!report.failure && cannotReplay(call, report);
}

/** Whether sending the call again as it is would be unsafe, or would tell nothing new. */
export function cannotReplay({ method, key, settings }: Call, report: Report): boolean {
  const { attempts, verdict, keyFirstUsedAt: firstUsedAt = key?.firstUsedAt } = report;
  const nextRetryAt = Date.now() + Math.max(verdict?.askedMs ?? 0, backoffMs(attempts, settings.retry, 1));
  const age = key && firstUsedAt !== undefined && { method, firstUsedAt, retentionMs: key.retentionMs };
  return isBeyondReplay({
    method,
    keyed: !!key,
    keyExpired: report.held === 'expired' || (!!age && keyTimeLeftMs(age, nextRetryAt) <= 0),
    storedFailure: hasStoredFailure(report),
  });
}

/** Whether the server has stored a 5xx as its answer to the call's key. */
export function hasStoredFailure({ key, verdict }: Report): boolean {
  if (!key || !verdict?.head || verdict.evidence.seeOther) return false;
  return isStoredFailure(verdict.evidence.status, verdict.head.header);
}

const signalsOfChecks = new WeakSet<object>();

/** A check may search by POST. If that were looked up in its turn, each check would start another. */
export function isMadeByCheck({ limits }: Call): boolean {
  return limits.signals.some((signal) => signalsOfChecks.has(signal));
}

/**
 * Asks `reconcile.check` once, and adds its answer to `history`. `sinceDoubtMs` counts from the latest time at
 * which an attempt in doubt can have ended. It never rejects.
 */
export async function checkWrite(call: Call, history: History, sinceDoubtMs: number): Promise<CheckReport> {
  const withinMs = call.settings.reconcile?.within;
  const ledger = new Ledger(history);
  const facts = { attempts: 0, key: call.key?.value };
  const asked = await ask(call).catch(failureOfCheck);
  if (asked instanceof Failure)
    return { ...ledger.findings, ...facts, said: 'unknown', failure: asked, checkFailure: asked };

  const { said, data } = asked;
  ledger.recordCheck({ said, sinceDoubtMs, withinMs });
  const report = { ...ledger.findings, ...facts, said };
  if (said === 'unknown') return { ...report, failure: lookedUp('could not tell') };
  if (said === 'not-applied') {
    const caveat = withinMs === undefined ? ', which proves nothing without reconcile.within' : ' yet';
    return { ...report, failure: lookedUp(`did not find it${report.outcome === 'unknown' ? caveat : ''}`) };
  }
  return answerOf(call, data).then(
    (success) => ({ ...report, success }),
    (failure) => ({ ...report, failure }),
  );
}

function lookedUp(result: string, members?: Failure['members']): Failure {
  return new Failure(RequestError, `was looked up, and reconcile.check ${result}`, members);
}

/** Only the name of what a check threw is shown, since its message may quote a secret. */
function failureOfCheck(cause: unknown): Failure {
  if (cause instanceof Failure) return cause.type === TimeoutError ? lookedUp('timed out') : cause;
  return lookedUp(`threw${cause instanceof Error ? ` (${cause.name})` : ''}`, { cause });
}

/** A check gets as long as an attempt does. Its signal aborts once nobody waits for it. */
async function ask(call: Call): Promise<{ said: Outcome; data: unknown }> {
  const { method, url, route, context, settings, limits } = call;
  const { reconcile, scope, timeout } = settings;
  checkLimits(limits);
  const own = createLimits(limits.signals, 'timeout', timeout);
  const controller = new AbortController();
  signalsOfChecks.add(controller.signal);
  const request = {
    method,
    url: url.href,
    route,
    body: bodyOf(call),
    scope,
    context,
    signal: controller.signal,
  };
  try {
    const checking = Promise.resolve(reconcile?.check(request));
    const { outcome, data } = membersOf(await within(own.endsAt < limits.endsAt ? own : limits, checking));
    return { said: outcome === 'applied' || outcome === 'not-applied' ? outcome : 'unknown', data };
  } catch (failure) {
    controller.abort();
    throw failure;
  }
}

/** The body in the form that a reference is easiest to read from. Whatever the check does to it is not sent. */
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

/** The write's own answer was lost, so this one has a plain 200 with no headers. @throws Failure */
async function answerOf({ settings, limits, url }: Call, found: unknown): Promise<Success> {
  if (settings.as === 'stream' && !isA('ReadableStream', found))
    throw new Failure(DecodeError, 'was found by reconcile.check, but the stream of its answer is lost');
  const data = settings.schema ? await validate(settings.schema, found, limits) : found;
  const head = { status: 200, url: url.href, redirected: false, headers: new Headers(), header: () => null };
  return { data, head, reconciled: true };
}
