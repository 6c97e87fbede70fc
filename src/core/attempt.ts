import { IntentError, RequestError } from '../base/errors.js';
import { blame, Failure } from '../base/failure.js';
import { checkLimits, createLimits, type Limits, within } from '../base/limits.js';
import { quietly } from '../base/quietly.js';
import { authorize } from '../features/auth/auth.js';
import { lastSendAt } from '../features/keys/key.js';
import { fetchTransport } from '../http/fetch/fetch.js';
import type { HeaderMap } from '../http/request/headers.js';
import { isRedirect, MAX_REDIRECTS, mayFollowBlindly, planRedirect } from '../http/request/redirect.js';
import type { Outgoing } from '../http/request/request.js';
import type { Exchange, ResponseHead } from '../http/transport.js';
import { type Answer, type Call, eventOf, headersOf } from './call.js';
import { networkFailure, readFailure, receive } from './receive.js';
import { keyHeaderOf } from './settings.js';

/** One attempt in flight, across its redirects. */
interface Flight {
  readonly limits: Limits;
  request: Outgoing;
  redirect: 'manual' | 'follow';
  exchange?: Exchange;
  head?: ResponseHead | undefined;
  sent?: boolean;
}

/** Makes one attempt: auth, transport, redirects, decoding. A failure carries all that was seen. */
export async function attempt(call: Call): Promise<Answer> {
  const { settings, request } = call;
  checkLimits(call.limits);
  if (settings.auth) await authorize(call);
  checkKey(call);

  const own = createLimits(settings.signals, 'timeout', settings.timeout);
  const limits = own.endsAt < call.limits.endsAt ? own : call.limits;
  const flight: Flight = { limits, request, redirect: settings.redirect ?? 'manual' };
  call.attempts++;
  quietly(() => settings.onAttempt?.(eventOf(call)));
  try {
    return await fly(call, flight);
  } catch (cause) {
    flight.exchange?.cancel();
    // A transport's TypeError is the caller's mistake. Once anything has left, they need the outcome more.
    if (cause instanceof TypeError && call.attempts === 1 && !flight.sent) throw cause;
    throw Object.assign(blameUnforeseen(cause), { sent: flight.sent, head: flight.head });
  }
}

const blameUnforeseen = blame(RequestError, 'failed: see the cause');

/** Comes last before sending, since the machine may have slept through a wait or `auth`. */
function checkKey(call: Call): void {
  const now = Date.now();
  if (call.sendBy && now >= call.sendBy()) throw expiredFailure(call);
  if (call.key) call.sendBy ??= () => lastSendAt(now, call.settings);
}

export function expiredFailure({ settings }: Call): Failure {
  const message = 'was held back: its key is past idempotency.retention, so the server might run it again';
  return settings.intent
    ? new Failure(IntentError, message, { reason: 'expired' })
    : new Failure(RequestError, message);
}

async function fly(call: Call, flight: Flight): Promise<Answer> {
  for (let hops = 0; ; hops++) {
    const { request, limits } = flight;
    const headers = headersOf(call, request, call.credentials);
    const exchange = open(call, flight, headers);
    const head = await within(limits, exchange.head, (error) => {
      if (hops === 0 && exchange.neverLeft(error)) flight.sent = false;
      return networkFailure(error);
    });
    flight.head = head;

    const writes = call.writes && !call.seeOther;
    const location = isRedirect(head.status) ? head.header('location') : null;
    if (head.status === 0 && flight.redirect === 'manual') {
      if (!mayFollowBlindly(request, headers, writes)) {
        const message =
          "was redirected, and the browser hides where. If you trust the server, set redirect: 'follow'";
        throw new Failure(RequestError, message);
      }
      flight.redirect = 'follow';
    } else if (location === null) {
      return receive(call, exchange, head, limits);
    } else {
      const next =
        hops < MAX_REDIRECTS
          ? planRedirect(request, head.status, location, { writes, keyHeader: keyHeaderOf(call.settings) })
          : `after ${MAX_REDIRECTS} others`;
      if (writes && head.status === 303) acknowledge(call, typeof next === 'string' ? request : next);
      if (typeof next === 'string') {
        const failure = await readFailure(call, exchange, head, limits);
        failure.message += `, a redirect ${next}. Correct the URL, or set redirect: 'follow'`;
        throw Object.assign(failure, { transient: false });
      }
      flight.request = next;
    }
    exchange.cancel();
  }
}

function open(call: Call, flight: Flight, headers: HeaderMap): Exchange {
  const { transport = fetchTransport, fetch, init } = call.settings;
  const { request, redirect } = flight;
  checkLimits(flight.limits);
  const exchange = transport({
    method: request.method,
    url: request.url,
    headers,
    body: request.body.payload,
    redirect,
    fetch,
    init,
  });
  flight.exchange = exchange;
  flight.head = undefined;
  flight.sent = true;
  return exchange;
}

/** A 303 says that the write is done. From here on, a retry only fetches its result. */
function acknowledge(call: Call, next: Outgoing): void {
  call.seeOther = { outcome: call.outcome };
  call.request = next;
  call.sendBy = () => Infinity;
}
