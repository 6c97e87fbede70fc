import { RequestError } from '../base/errors.js';
import { blame, Failure } from '../base/failure.js';
import { checkLimits, createLimits, type Limits, within } from '../base/limits.js';
import type { HeaderChanges, HeaderMap } from '../http/request/headers.js';
import { isRedirect, MAX_REDIRECTS, planBlindRedirect, planRedirect } from '../http/request/redirect.js';
import type { Outgoing } from '../http/request/request.js';
import type { Exchange, ResponseHead } from '../http/transport.js';
import { type Call, headersOf } from './call.js';
import { networkFailure, type Reception, readFailure, receive } from './receive.js';
import type { Answer } from './report.js';

export interface TransferTerms {
  readonly credentials: HeaderChanges | undefined;
  /** The request is a write, and not the fetch of an earlier 303's target. */
  readonly writes: boolean;
  /** An earlier attempt may have been applied. */
  readonly mayBeApplied: boolean;
}

const blameUnforeseen = blame(RequestError, 'failed: see the cause');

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
  #exchange: Exchange | undefined;

  constructor(call: Call, terms: TransferTerms) {
    this.#call = call;
    this.#terms = terms;
    const own = createLimits(call.limits.signals, 'timeout', call.settings.timeout);
    this.#limits = own.endsAt < call.limits.endsAt ? own : call.limits;
  }

  /** Resolves to the answer or the failure. */
  async run(): Promise<Answer | Failure> {
    try {
      return await this.#followRedirects();
    } catch (cause) {
      this.#exchange?.cancel();
      return blameUnforeseen(cause);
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
        return networkFailure(error);
      });
      this.head = head;
      const reception: Reception = {
        call,
        request,
        exchange,
        head,
        limits: this.#limits,
        ...this.#terms,
        writes,
      };

      if (head.status === 0 && !following) {
        following = option ? undefined : planBlindRedirect(request, headers, writes);
        if (!following) throw new Failure(RequestError, HIDDEN_REDIRECT);
      } else if (head.redirected && writes && !following) {
        throw new Failure(RequestError, 'was redirected, and the runtime followed unasked. Correct the URL');
      } else if (!isRedirect(head.status) || head.header('location') === null) {
        return receive(reception);
      } else {
        if (writes && head.status === 303) this.seeOther = {};
        if (option === 'manual' && (!writes || this.seeOther)) {
          exchange.cancel();
          return { data: undefined, head };
        }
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
    const { transport = settings.shared.transport, fetch, init } = settings;
    checkLimits(this.#limits);
    this.#exchange = transport({
      method: request.method,
      url: request.url,
      headers,
      body: request.body.payload,
      redirect: following ? 'follow' : 'manual',
      fetch,
      init: following ? { ...init, ...following } : init,
    });
    this.head = undefined;
    this.sent = true;
    return this.#exchange;
  }
}

const HIDDEN_REDIRECT =
  "was redirected, and the browser hides where. If you trust the server, set redirect: 'follow'";

async function refuseRedirect(reception: Reception, why: string): Promise<Failure> {
  const failure = await readFailure(reception);
  failure.message += `, a redirect ${why}. Correct the URL, or set redirect: 'follow'`;
  failure.transient = false;
  return failure;
}
