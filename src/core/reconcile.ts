import { type Outcome, RequestError } from '../base/errors.js';
import { Failure, failingAs } from '../base/failure.js';
import { membersOf } from '../base/json.js';
import { checkLimits, createLimits, within } from '../base/limits.js';
import { quietly } from '../base/quietly.js';
import { isStream } from '../http/request/body.js';
import { mediaTypeOf } from '../http/response/decode.js';
import type { ResponseHead } from '../http/transport.js';
import { isStoredFailure } from '../policy/classify.js';
import { backoffMs } from '../policy/decide.js';
import { keyTimeLeftMs } from '../policy/key-age.js';
import { isBeyondReplay } from '../policy/reconcile.js';
import { type Call, headersOf } from './call.js';
import { type History, Ledger } from './ledger.js';
import type { Report } from './report.js';
import { validate } from './validate.js';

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

export function cannotReplay({ method, key, settings }: Call, report: Report): boolean {
  const { attempts, verdict, keyFirstUsedAt: firstUsedAt = key?.firstUsedAt } = report;
  const nextRetryAt = Date.now() + Math.max(verdict?.askedMs ?? 0, backoffMs(attempts, settings.retry, 1));
  const age = key && firstUsedAt !== undefined && { method, firstUsedAt, retentionMs: key.retentionMs };
  return isBeyondReplay({
    method,
    keyed: !!key,
    keyExpired: report.held === 'expired' || (!!age && keyTimeLeftMs(age, nextRetryAt) <= 0),
    storedFailure: !!verdict?.head && !verdict.evidence.seeOther && isStoredFailure(verdict.head),
  });
}

/**
 * Asks `reconcile.check` once, and adds its answer to `history`. `doubtEndedAt` is the latest time at which an
 * attempt in doubt can have ended, in epoch milliseconds. It never rejects.
 */
export function checkWrite(call: Call, history: History, doubtEndedAt: number): Promise<CheckReport> {
  return checkOnce(call, history, Date.now() - doubtEndedAt);
}

export async function checkOnce(call: Call, history: History, sinceDoubtMs: number): Promise<CheckReport> {
  const { schema, reconcile } = call.settings;
  const ledger = new Ledger(history);
  const reportOf = (rest: Omit<CheckReport, keyof Report> & Partial<Report>): CheckReport => ({
    ...ledger.findings,
    attempts: 0,
    key: call.key?.value,
    ...rest,
  });

  const asked = await ask(call).catch(threwFailure);
  if (asked instanceof Failure) return reportOf({ said: 'unknown', failure: asked, checkFailure: asked });
  const { said, data } = asked;
  ledger.recordCheck({ said, sinceDoubtMs, withinMs: reconcile?.within });
  if (said !== 'applied') {
    const words = said === 'unknown' ? 'could not tell' : 'did not find it';
    return reportOf({
      said,
      failure: new Failure(RequestError, `was looked up, and reconcile.check ${words}`),
    });
  }
  try {
    const checked = schema ? await validate(schema, data, call.limits) : data;
    return reportOf({ said, answer: { data: checked, head: standInHead(call), reconciled: true } });
  } catch (failure) {
    return reportOf({ said, failure: failure as Failure });
  }
}

const threwFailure = failingAs(RequestError, 'was looked up, and reconcile.check threw');

/** A check gets as long as an attempt does. Its signal aborts once nobody waits for it. */
async function ask(call: Call): Promise<{ said: Outcome; data: unknown }> {
  const { method, url, route, context, settings, limits } = call;
  const { reconcile, scope, timeout } = settings;
  checkLimits(limits);
  const own = createLimits(limits.signals, 'timeout', timeout);
  const controller = new AbortController();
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

/** The write's own answer was lost, so its result has a plain 200 with no headers. */
function standInHead({ url }: Call): ResponseHead {
  return { status: 200, url: url.href, redirected: false, headers: new Headers(), header: () => null };
}
