import { RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { checkLimits, within } from '../../base/limits.js';
import { isPromise } from '../../base/promises.js';
import { quietly } from '../../base/quietly.js';
import type { Admission } from '../../features/rate-limits/admission.js';
import type { HeaderChanges } from '../../http/request/headers.js';
import { changesKey, type Outgoing } from '../../http/request/request.js';
import { isControlFlow } from '../../http/runtime.js';
import { type KeyAge, keyTimeLeftMs } from '../../policy/key-age.js';
import { type Call, eventOf } from '../call/call.js';
import type { Guard } from '../call/guard.js';
import { diagnose, evidenceOf, type FailedAttempt } from '../outcome/judge.js';
import { type History, Ledger } from '../outcome/ledger.js';
import { errorOf, type Report, type Success, type Verdict } from '../outcome/report.js';
import { askAtOnce } from './ask.js';
import type { Authenticator } from './authenticator.js';
import { Transfer } from './transfer.js';

/** Makes the attempts of one call, one at a time, and enters each in the ledger. */
export class Attempts {
  /** What the next attempt sends. After a 303, that only fetches the write's result. */
  request: Outgoing;
  count: number;

  readonly #call: Call;
  readonly #guard: Guard | undefined;
  readonly #ledger: Ledger;
  readonly #authenticator: Authenticator | undefined;
  #credentials: HeaderChanges | undefined;
  #renewal: 'unused' | 'due' | 'done' = 'unused';
  #keyFirstUsedAt: number | undefined;
  #seeOther = false;
  #verdict: Verdict | undefined;

  constructor(call: Call, history: History, count: number, guard: Guard | undefined) {
    this.request = call.request;
    this.count = count;
    this.#call = call;
    this.#guard = guard;
    this.#ledger = new Ledger(history);
    this.#authenticator = call.settings.shared.authenticate(call);
    this.#keyFirstUsedAt = call.key?.firstUsedAt;
  }

  /**
   * Makes one attempt. `call` has the request and the limits of this attempt, which plugins may have changed.
   * @throws TypeError if the transport refuses the first request as malformed.
   */
  async make(call: Call, admission: Admission | undefined): Promise<Report> {
    try {
      checkLimits(call.limits);
      if (this.#authenticator) await this.authenticate(call);
      const slot = admission?.takeSlot(call);
      if (slot) await slot;
      const asked = this.#guard?.({
        attempt: this.count + 1,
        delayMs: 0,
        after: this.#verdict,
        credentials: this.#credentials,
      });
      const held = isPromise(asked) ? await within(call.limits, asked) : asked;
      if (held) return this.report({ held, failure: new Failure(RequestError, `was held back (${held})`) });
      // The key's age is checked last, since the machine may have slept through a wait or `auth`.
      if (this.keyTimeLeftMs() <= 0)
        return this.report({ held: 'expired', failure: new Failure(RequestError, KEY_EXPIRED) });
      return await this.#send(call);
    } catch (failure) {
      if (failure instanceof Failure) return this.report({ failure });
      throw failure;
    } finally {
      admission?.freeSlot();
    }
  }

  /** Gets the credentials for the next attempt, renewed if the last ones were refused. */
  async authenticate(call: Call): Promise<void> {
    if (call.request.leftOrigin) return;
    this.#credentials = await this.#authenticator?.credentials(call, this.#renewal === 'due');
    if (this.#renewal === 'due') this.#renewal = 'done';
    if (changesKey(call.request, this.#credentials))
      throw new Failure(RequestError, 'was not sent: auth changed its key');
  }

  keyTimeLeftMs(): number {
    const age = this.#keyAge();
    return age ? keyTimeLeftMs(age, Date.now()) : Infinity;
  }

  report({ success, failure, held }: Pick<Report, 'success' | 'failure' | 'held'>): Report {
    const rest = {
      attempts: this.count,
      method: this.#call.method,
      key: this.#call.key?.value,
      keyFirstUsedAt: this.#keyFirstUsedAt,
      verdict: this.#verdict,
      success,
      failure,
      held,
    };
    return Object.assign(this.#ledger.findings, rest);
  }

  release(): void {
    this.#authenticator?.release();
  }

  /** A key has no age before its first use, nor after a 303, whose target is fetched without it. */
  #keyAge(): KeyAge | undefined {
    const { key, method } = this.#call;
    const firstUsedAt = this.#keyFirstUsedAt;
    if (!key || firstUsedAt === undefined || this.request.method !== method) return undefined;
    return { method, firstUsedAt, retentionMs: key.retentionMs };
  }

  async #send(call: Call): Promise<Report> {
    const { outcome, lost } = this.#ledger.findings;
    const transfer = new Transfer(call, {
      credentials: this.#credentials,
      writes: call.writes && !this.#seeOther,
      mayBeApplied: lost || outcome === 'applied',
      toError: (failure) => errorOf(call, this.report({}), failure),
    });
    // Only a key needs the clock, and Next refuses to prerender a page that reads it.
    if (call.key) this.#keyFirstUsedAt ??= Date.now();
    this.count++;
    quietly(() => call.settings.onAttempt?.(eventOf(call, this.count)));
    const ending = await transfer.run();

    const cutBefore = !!this.#verdict?.failure.cutShort;
    this.#verdict = undefined;
    this.#seeOther ||= !!transfer.seeOther;
    this.request = transfer.seeOther?.target ?? this.request;
    return ending instanceof Failure
      ? this.#fail(call, transfer, ending, cutBefore)
      : this.#succeed(call, ending);
  }

  #succeed({ writes }: Call, success: Success): Report {
    if (writes) this.#ledger.recordSuccess(success.head.status);
    return this.report({ success });
  }

  #fail(call: Call, transfer: Transfer, failure: Failure, cutBefore: boolean): Report {
    const { cause } = failure.members;
    // A transport's TypeError is the caller's mistake, and is thrown as it is. But once any request has left,
    // the caller needs an error with an outcome.
    const isMistake = failure.type === RequestError && cause instanceof TypeError;
    if (isMistake && this.count === 1 && !transfer.sent) throw cause;

    let asyncRuleFailure: Failure | undefined;
    const attempt: FailedAttempt = {
      call,
      head: transfer.head,
      failure,
      seeOther: this.#seeOther,
      lost: this.#ledger.findings.lost,
      keyAge: this.#keyAge(),
      cutBefore,
      ask: (option, rule) => {
        try {
          const told = askAtOnce(option, () => rule?.(errorOf(call, this.report({}), failure) as never));
          return typeof told === 'boolean' ? told : undefined;
        } catch (thrown) {
          // A rule that returns a promise fails the call. One that throws has only given no answer.
          if (thrown instanceof Failure) asyncRuleFailure = thrown;
          return undefined;
        }
      },
    };
    const evidence = evidenceOf(attempt);
    if (call.writes && transfer.sent) this.#ledger.record(evidence);
    const mayRenew = !!this.#credentials && this.#renewal === 'unused';
    const diagnosis = isControlFlow(cause) ? 'permanent' : diagnose(attempt, evidence, mayRenew);
    if (diagnosis === 'unauthorized') this.#renewal = 'due';

    const askedMs = failure.members.retryAfter as number | undefined;
    this.#verdict = {
      failure,
      head: transfer.head,
      evidence,
      diagnosis,
      askedMs,
      request: call.request,
      credentials: this.#credentials,
    };
    return this.report({ failure: asyncRuleFailure ?? failure });
  }
}

export const KEY_EXPIRED =
  'was held back: its key is past idempotency.retention, so the server might run it again';
