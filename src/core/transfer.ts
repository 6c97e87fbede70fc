import { RequestError } from '../base/errors.js';
import { Failure, failingAs } from '../base/failure.js';
import { checkLimits, createLimits, type Limits, within } from '../base/limits.js';
import type { HeaderChanges, HeaderMap } from '../http/request/headers.js';
import { isRedirect, MAX_REDIRECTS, planBlindRedirect, planRedirect } from '../http/request/redirect.js';
import type { Outgoing } from '../http/request/request.js';
import type { ByteCount, Exchange, Payload, ResponseHead } from '../http/transport.js';
import { type Call, headersOf } from './call.js';
import { IdleTimer } from './idle.js';
import { networkFailure } from './network-failure.js';
import { type Progress, reportProgress } from './progress.js';
import { type Reception, readFailure, receive } from './receive.js';
import type { Answer } from './report.js';

export interface TransferTerms {
  readonly credentials: HeaderChanges | undefined;
  /** The request is a write, and not the fetch of an earlier 303's target. */
  readonly writes: boolean;
  /** An earlier attempt may have been applied. */
  readonly mayBeApplied: boolean;
  /** Makes the error for a stream that fails after the call has ended. */
  readonly toError: (failure: Failure) => RequestError;
}

const unforeseenFailure = failingAs(RequestError, 'failed: see the cause');

/** One attempt on the wire: a request, its redirects and its answer. It keeps what it saw, for the ledger. */
export class Transfer {
  /** The request may have reached the server. */
  sent = false;
  /** The last answer, if one had begun. */
  head: ResponseHead | undefined;
  /** A 303 answered the write. `target` fetches its result, unless the redirect was not followed. */
  seeOther: { target?: Outgoing } | undefined;

  readonly #call: Call;
  readonly #terms: TransferTerms;
  readonly #limits: Limits;
  readonly #idle: IdleTimer | undefined;
  #exchange: Exchange | undefined;
  #hasEnded = false;

  constructor(call: Call, terms: TransferTerms) {
    this.#call = call;
    this.#terms = terms;
    const { timeout, deadline, idleTimeout } = call.settings;
    const own = createLimits(call.limits.signals, 'timeout', timeout);
    const limits = own.endsAt < call.limits.endsAt ? own : call.limits;
    // By default another limit comes first, and the attempt is spared this timer.
    const idle = idleTimeout.ms < Math.min(timeout, deadline) ? new IdleTimer(idleTimeout.ms) : undefined;
    this.#idle = idle;
    this.#limits = idle ? { ...limits, signals: [...limits.signals, idle] } : limits;
  }

  /** Resolves to the answer or the failure. */
  async run(): Promise<Answer | Failure> {
    try {
      return await this.#followRedirects();
    } catch (cause) {
      this.#exchange?.cancel();
      return unforeseenFailure(cause);
    } finally {
      this.#hasEnded = true;
      this.#idle?.stop();
    }
  }

  async #followRedirects(): Promise<Answer> {
    const call = this.#call;
    const { redirect: option } = call.settings;
    let { request } = call;
    /** Set once the runtime is left to follow redirects, to what `fetch` then needs. */
    let following: RequestInit | undefined = option === 'follow' ? {} : undefined;

    for (let hops = 0; ; hops++) {
      const writes = this.#terms.writes && !this.seeOther;
      const headers = headersOf(call, request, this.#terms.credentials);
      const exchange = this.#open(request, headers, following);
      const head = await within(this.#limits, exchange.head, (error) => {
        if (hops === 0 && exchange.neverLeft(error)) this.sent = false;
        const failure = networkFailure(error);
        if (following?.mode) failure.message += LEFT_THE_ORIGIN;
        return failure;
      });
      this.head = head;
      this.#idle?.restart();
      const reception: Reception = {
        call,
        request,
        exchange,
        head,
        limits: this.#limits,
        idle: this.#idle,
        credentials: this.#terms.credentials,
        mayBeApplied: this.#terms.mayBeApplied,
        toError: this.#terms.toError,
        writes,
      };

      if (head.status === 0 && !following) {
        following = option ? undefined : planBlindRedirect(request, headers, writes);
        if (!following) throw new Failure(RequestError, HIDDEN_REDIRECT);
      } else if (head.redirected && writes && !following) {
        throw new Failure(RequestError, 'was redirected, and the runtime followed unasked. Correct the URL');
      } else if (option === 'manual' && resolvesManually(head, writes)) {
        if (writes) this.seeOther = {};
        exchange.cancel();
        return { data: undefined, head };
      } else if (!isRedirect(head.status) || head.header('location') === null) {
        return await receive(reception);
      } else {
        if (writes && head.status === 303) this.seeOther = {};
        if (option === 'manual')
          throw await refuseRedirect(reception, 'that does not say whether the write ran');
        const next =
          hops < MAX_REDIRECTS ? planRedirect(request, head, writes) : `after ${MAX_REDIRECTS} others`;
        if (typeof next === 'string') throw await refuseRedirect(reception, next);
        if (writes && this.seeOther) this.seeOther.target = next;
        request = next;
      }
      exchange.cancel();
    }
  }

  #open(request: Outgoing, headers: HeaderMap, following: RequestInit | undefined): Exchange {
    const { settings } = this.#call;
    const { transport = settings.shared.transport, fetch, init, onUploadProgress } = settings;
    checkLimits(this.#limits);
    // While a long body leaves unobserved, silence from the server is no stall.
    if (onUploadProgress || leavesAtOnce(request.body.payload)) this.#awaitHead();
    else this.#idle?.stop();
    this.#exchange = transport({
      method: request.method,
      url: request.url,
      headers,
      body: request.body.payload,
      redirect: following ? 'follow' : 'manual',
      onUploadProgress: onUploadProgress && ((progress) => this.#reportUpload(onUploadProgress, progress)),
      fetch,
      init: following ? { ...init, ...following } : init,
    });
    this.head = undefined;
    this.sent = true;
    return this.#exchange;
  }

  #reportUpload(listener: (progress: Progress) => void, { loaded, total }: ByteCount): void {
    // A late report would be taken for the next attempt's.
    if (this.#hasEnded) return;
    this.#awaitHead();
    reportProgress(listener, loaded, total, this.#call.context);
  }

  /** A caller who allows a long `timeout` expects the server to think, which only their own limit overrules. */
  #awaitHead(): void {
    if (this.#call.settings.idleTimeout.isStated) this.#idle?.restart();
    else this.#idle?.stop();
  }
}

/** A write's 303, or any 3xx of a read but a 304, which is a success. */
function resolvesManually({ status, header }: ResponseHead, writes: boolean): boolean {
  if (writes) return status === 303 && header('location') !== null;
  return status >= 300 && status < 400 && status !== 304;
}

/** Whether a body fits a socket's buffer. A Blob or a stream has no `length`, and is taken not to. */
function leavesAtOnce(payload: Payload = ''): boolean {
  return ((payload as { length?: number }).length ?? Infinity) <= 2 ** 16;
}

const HIDDEN_REDIRECT =
  "was redirected, and the browser hides where. If you trust the server, set redirect: 'follow'";

const LEFT_THE_ORIGIN =
  ", or was redirected to another origin. If you trust that one, set redirect: 'follow'";

async function refuseRedirect(reception: Reception, why: string): Promise<Failure> {
  const failure = await readFailure(reception);
  failure.message += `, a redirect ${why}. Correct the URL, or set redirect: 'follow'`;
  failure.transient = false;
  return failure;
}
