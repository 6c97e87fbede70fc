import { RequestError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { isObject } from '../../base/json.js';
import { Canceller, within, withinGrace } from '../../base/limits.js';
import { ignore } from '../../base/quietly.js';
import type { Call, Work } from '../../core/call/call.js';
import type { Plugin, Result } from '../../core/call/hooks.js';
import { errorOf, type Report, resultOf, type Settlement, settlementOf } from '../../core/outcome/report.js';
import { RequestView } from './plugin-request.js';

export function aroundCall(call: Call, work: Work): Promise<Settlement> {
  const plugins = call.settings.plugins?.filter((plugin) => plugin.call);
  if (plugins?.length) return new Chain(call, plugins, undefined, work).run();
  return work(call).then((report) => settlementOf(call, report));
}

/** The report is the attempt's own, whatever the plugins return. Only their errors are added to it. */
export function aroundAttempt(call: Call, work: Work, attempt: number): Promise<Report> {
  const plugins = call.settings.plugins?.filter((plugin) => plugin.attempt);
  if (!plugins?.length) return work(call);
  const chain = new Chain(call, plugins, attempt, work);
  return chain
    .run()
    .then((end) => ('error' in end ? { ...end.report, failure: end.failure } : chain.report()));
}

/**
 * One pass through the plugins. Every error from it has the outcome from the work's own report. If a
 * plugin fails, the work is cancelled first, and its report then says how far it got.
 */
class Chain {
  readonly #call: Call;
  readonly #plugins: readonly Plugin[];
  readonly #isAttempt: boolean;
  readonly #work: Work;
  readonly #canceller = new Canceller();
  readonly #request: RequestView;
  #report: Promise<Report> | undefined;
  /** The errors that this chain has made, to tell them from a plugin's own. */
  #failures: Map<unknown, Failure> | undefined;

  constructor(call: Call, plugins: readonly Plugin[], attempt: number | undefined, work: Work) {
    this.#call = call;
    this.#plugins = plugins;
    this.#isAttempt = attempt !== undefined;
    this.#work = work;
    this.#request = new RequestView(call, attempt, this.#canceller);
  }

  async run(): Promise<Settlement> {
    const passing = this.#enter(0);
    try {
      const result = await within(this.#call.limits, passing).catch((thrown) =>
        this.#interrupt(thrown, passing),
      );
      // A plugin that returned its own result cannot send later.
      if (!this.#report)
        this.#canceller.cancel(new Failure(RequestError, 'had ended when a plugin called next()'));
      return { result };
    } catch (error) {
      const failure = this.#failures?.get(error);
      // Anything else is the work's own TypeError.
      if (!failure) throw error;
      return { error: error as RequestError, failure, report: await this.report() };
    }
  }

  /** Starts the work, unless it has been started. */
  report(request = this.#call.request): Promise<Report> {
    const { limits } = this.#call;
    this.#report ??= this.#work({
      ...this.#call,
      request,
      limits: { ...limits, signals: [...limits.signals, this.#canceller] },
    });
    return this.#report;
  }

  async #enter(index: number): Promise<Result> {
    const plugin = this.#plugins[index];
    let inner: Promise<Result> | undefined;
    const next = (): Promise<Result> => {
      const going = inner ? this.#refuseResend(inner) : this.#enter(index + 1);
      inner ??= going;
      // A plugin need not wait for it.
      going.catch(ignore);
      return going;
    };
    try {
      if (!plugin) {
        const report = await this.report(RequestView.changedRequest(this.#request));
        return report.failure ? await this.#fail(report.failure) : resultOf(report);
      }
      if (this.#isAttempt) {
        await plugin.attempt?.(this.#request, next);
        if (inner) return await inner;
        throw new TypeError('An attempt plugin must call next().');
      }
      const result = await plugin.call?.(this.#request, next);
      if (isObject(result)) return result;
      throw new TypeError('A call plugin must return a result, such as that of next().');
    } catch (cause) {
      if (this.#failures?.has(cause)) throw cause;
      return this.#cancel(new Failure(RequestError, 'failed in a plugin: see the cause', { cause }));
    }
  }

  async #refuseResend(first: Promise<unknown>): Promise<never> {
    await first.catch(ignore);
    const cause = new TypeError('next() works once: a plugin cannot resend.');
    return this.#fail(new Failure(RequestError, 'was not sent again by a plugin', { cause }));
  }

  /** At an abort or the deadline, running work fails by itself. The plugins get a moment to see that. */
  async #interrupt(thrown: unknown, passing: Promise<Result>): Promise<Result> {
    if (!(thrown instanceof Failure)) throw thrown;
    if (!this.#report) return this.#cancel(thrown);
    this.#canceller.cancel(thrown);
    await this.#report;
    return withinGrace(passing).catch((late) =>
      late instanceof Failure ? this.#fail(thrown) : Promise.reject(late),
    );
  }

  #cancel(failure: Failure): Promise<never> {
    this.#canceller.cancel(failure);
    return this.#fail(failure);
  }

  async #fail(failure: Failure): Promise<never> {
    const error = errorOf(this.#call, await this.report(), failure);
    this.#failures ??= new Map();
    this.#failures.set(error, failure);
    throw error;
  }
}
