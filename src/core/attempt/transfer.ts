import { NetworkError, RequestError } from '../../base/errors.js';
import { type Failure, failingAs } from '../../base/failure.js';
import { attemptLimits, checkLimits, isTimeout, within } from '../../base/limits.js';
import { isLeftToRuntime } from '../../http/request/redirect.js';
import type { Outgoing } from '../../http/request/request.js';
import type { Exchange, ResponseHead } from '../../http/transport.js';
import { type Call, headersOf } from '../call/call.js';
import type { Success } from '../outcome/report.js';
import { networkFailure } from './network-failure.js';
import { receive } from './receive.js';
import type { AttemptTerms } from './reception.js';
import { type Hop, isSeeOther, LEFT_THE_ORIGIN, nextHop } from './redirects.js';

/** What one attempt saw on the network. */
export interface Transfer {
  readonly end: Success | Failure;
  /** The request may have reached the server. */
  readonly sent: boolean;
  /** The last response, if one had begun. */
  readonly head: ResponseHead | undefined;
  /** The write got a 303. `target` fetches its result, unless the redirect was not followed. */
  readonly seeOther: { head: ResponseHead; target?: Outgoing } | undefined;
}

const unforeseenFailure = failingAs(RequestError, 'failed: see the cause');

/** Sends a request, follows its redirects, and reads the response. It never rejects. */
export async function transfer(call: Call, terms: AttemptTerms): Promise<Transfer> {
  const { settings } = call;
  const { parts, transport = parts.transport, fetch, init } = settings;
  const open = parts.monitor?.(call, transport) ?? transport;
  const limits = attemptLimits(call.limits, settings.timeout);
  const trustsRuntime = settings.redirect === 'follow' && isLeftToRuntime(call.request);
  let hop: Hop = { request: call.request, count: 0, runtimeFollows: trustsRuntime ? {} : undefined };
  let sent = false;
  let head: ResponseHead | undefined;
  let seeOther: Transfer['seeOther'];
  let exchange: Exchange | undefined;

  try {
    for (;;) {
      const { request, runtimeFollows } = hop;
      checkLimits(limits);
      exchange = open({
        method: request.method,
        url: request.url,
        headers: headersOf(call, request, terms.credentials),
        body: request.body.payload,
        redirect: runtimeFollows ? 'follow' : 'manual',
        fetch,
        init: runtimeFollows ? { ...init, ...runtimeFollows } : init,
      });
      sent = true;
      head = undefined;
      head = await within(limits, exchange.head, (error) => {
        if (hop.count === 0 && exchange?.neverLeft(error)) sent = false;
        const failure = networkFailure(error);
        if (runtimeFollows?.mode && failure.type === NetworkError) failure.message += LEFT_THE_ORIGIN;
        return failure;
      });

      const writes = terms.writes && !seeOther;
      const reception = { request, exchange, head, limits, ...terms, writes };
      if (writes && isSeeOther(head)) seeOther = { head };
      const next = await nextHop(call, reception, hop);
      if (next === 'receive') return { end: await receive(call, reception), sent, head, seeOther };
      exchange.cancel();
      if (next === 'manual') return { end: { data: undefined, head }, sent, head, seeOther };
      if (writes && seeOther) seeOther.target = next.request;
      hop = next;
    }
  } catch (cause) {
    // A transport may want to test a connection on which a request has timed out.
    exchange?.cancel(isTimeout(cause) ? cause : undefined);
    return { end: unforeseenFailure(cause), sent, head, seeOther };
  }
}
