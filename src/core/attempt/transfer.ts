import { RequestError } from '../../base/errors.js';
import { type Failure, failingAs } from '../../base/failure.js';
import { checkLimits, createLimits, isTimeout, type Limits, within } from '../../base/limits.js';
import { IdleTimer } from '../../features/streams/part/idle.js';
import { type Progress, reportProgress } from '../../features/streams/part/progress.js';
import type { HeaderChanges, HeaderMap } from '../../http/request/headers.js';
import {
  AMBIGUOUS,
  isLeftToRuntime,
  isRedirect,
  MAX_REDIRECTS,
  mayHaveBecomeGet,
  planBlindRedirect,
  planRedirect,
} from '../../http/request/redirect.js';
import type { Outgoing } from '../../http/request/request.js';
import type { ByteCount, Exchange, Payload, ResponseHead } from '../../http/transport.js';
import { type Call, headersOf } from '../call/call.js';
import type { Success } from '../outcome/report.js';
import { networkFailure } from './network-failure.js';
import { type Reception, receive } from './receive.js';
import {
  followedRedirectFailure,
  hiddenRedirectFailure,
  LEFT_THE_ORIGIN,
  refusedRedirectFailure,
} from './redirect-failures.js';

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
    // The idle timer is needed only if it can fire before the other limits, which by default it cannot.
    const idle = idleTimeout.ms < Math.min(timeout, deadline) ? new IdleTimer(idleTimeout.ms) : undefined;
    this.#idle = idle;
    this.#limits = idle ? { ...limits, signals: [...limits.signals, idle] } : limits;
  }

  /** Resolves to the answer or the failure. */
  async run(): Promise<Success | Failure> {
    try {
      return await this.#followRedirects();
    } catch (cause) {
      // A transport may want to test a connection on which a request has timed out.
      this.#exchange?.cancel(isTimeout(cause) ? cause : undefined);
      return unforeseenFailure(cause);
    } finally {
      this.#hasEnded = true;
      this.#idle?.stop();
    }
  }

  async #followRedirects(): Promise<Success> {
    const call = this.#call;
    const { redirect: option } = call.settings;
    let { request } = call;
    const trustsRuntime = option === 'follow' && isLeftToRuntime(request);
    /** Set once the runtime is left to follow redirects. It holds the options that `fetch` needs for that. */
    let runtimeFollows: RequestInit | undefined = trustsRuntime ? {} : undefined;

    for (let hops = 0; ; hops++) {
      const writes = this.#terms.writes && !this.seeOther;
      const headers = headersOf(call, request, this.#terms.credentials);
      const exchange = this.#open(request, headers, runtimeFollows);
      const head = await within(this.#limits, exchange.head, (error) => {
        if (hops === 0 && exchange.neverLeft(error)) this.sent = false;
        const failure = networkFailure(error);
        if (runtimeFollows?.mode) failure.message += LEFT_THE_ORIGIN;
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

      if (head.status === 0 && !runtimeFollows) {
        runtimeFollows = option ? undefined : planBlindRedirect(request, headers, writes);
        if (!runtimeFollows) throw hiddenRedirectFailure(request);
      } else if ((head.redirected && writes && !trustsRuntime) || mayHaveBecomeGet(request, head)) {
        throw followedRedirectFailure(request, head);
      } else if (option === 'manual' && resolvesManually(head, writes)) {
        if (writes) this.seeOther = {};
        exchange.cancel();
        return { data: undefined, head };
      } else if (!isRedirect(head.status) || head.header('location') === null) {
        return await receive(reception);
      } else {
        if (writes && head.status === 303) this.seeOther = {};
        const next = this.#planHop(reception, hops);
        if (typeof next === 'string') throw await refusedRedirectFailure(reception, next);
        if (writes && this.seeOther) this.seeOther.target = next;
        request = next;
      }
      exchange.cancel();
    }
  }

  /** The request that follows a redirect, or why none may. */
  #planHop({ request, head, writes, credentials }: Reception, hops: number): Outgoing | string {
    const { redirect: option } = this.#call.settings;
    if (option === 'manual') return AMBIGUOUS;
    if (hops >= MAX_REDIRECTS) return `after ${MAX_REDIRECTS} others. Correct the URL`;
    const isTrusted = option === 'follow';
    // Like `fetch`, we show a trusted target the headers from `auth` too.
    const sent = isTrusted ? { ...request, headers: { ...request.headers, ...credentials } } : request;
    return planRedirect(sent, head, { writes, isTrusted });
  }

  #open(request: Outgoing, headers: HeaderMap, runtimeFollows: RequestInit | undefined): Exchange {
    const { settings } = this.#call;
    const { transport = settings.shared.transport, fetch, init, onUploadProgress } = settings;
    checkLimits(this.#limits);
    // With no reports of progress we cannot tell when a long body has left, so the server's silence is no stall.
    if (onUploadProgress || fitsSocketBuffer(request.body.payload)) this.#restartWaitForHead();
    else this.#idle?.stop();
    this.#exchange = transport({
      method: request.method,
      url: request.url,
      headers,
      body: request.body.payload,
      redirect: runtimeFollows ? 'follow' : 'manual',
      onUploadProgress: onUploadProgress && ((progress) => this.#reportUpload(onUploadProgress, progress)),
      fetch,
      init: runtimeFollows ? { ...init, ...runtimeFollows } : init,
    });
    this.head = undefined;
    this.sent = true;
    return this.#exchange;
  }

  #reportUpload(listener: (progress: Progress) => void, { loaded, total }: ByteCount): void {
    // A late report would be taken for the next attempt's.
    if (this.#hasEnded) return;
    this.#restartWaitForHead();
    reportProgress(listener, loaded, total, this.#call.context);
  }

  /** Only a stated `idleTimeout` limits the wait for a head: the default must not undercut a long `timeout`. */
  #restartWaitForHead(): void {
    if (this.#call.settings.idleTimeout.isStated) this.#idle?.restart();
    else this.#idle?.stop();
  }
}

/** What `redirect: 'manual'` hands to the caller: a write's 303, or a read's 3xx other than 304. */
function resolvesManually({ status, header }: ResponseHead, writes: boolean): boolean {
  if (writes) return status === 303 && header('location') !== null;
  return status >= 300 && status < 400 && status !== 304;
}

/** Such a body leaves at once. A Blob or a stream has no `length`, and is taken not to fit. */
function fitsSocketBuffer(payload: Payload = ''): boolean {
  return ((payload as { length?: number }).length ?? Infinity) <= 2 ** 16;
}
