import { refuse } from '../../base/checks.js';
import { DecodeError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { quietly } from '../../base/quietly.js';
import type { Call } from '../../core/call/call.js';
import { createCall } from '../../core/call/create-call.js';
import type { Result } from '../../core/call/hooks.js';
import { runCall } from '../../core/call/run.js';
import { send } from '../../core/call/send.js';
import { FIRST_USE } from '../../core/outcome/ledger.js';
import { type Report, reportUnsent } from '../../core/outcome/report.js';
import { withoutContentHeaders } from '../../http/request/headers.js';
import { buildUrl, escapeBytes, parseUrl, savedUrl } from '../../http/request/url.js';
import type { ResponseHead } from '../../http/transport.js';
import { runSteps } from '../writes/run-steps.js';
import { withKey } from './attach.js';
import type { KeySettings } from './options.js';
import { sealAndSend } from './plain.js';

/** Runs a call under a key that the server issues. */
export function runReserved(call: Call<KeySettings>): Promise<Result> {
  return runCall(call, (changed) =>
    runSteps(async (attempts) => {
      const key = await reserveKey(changed);
      if (typeof key !== 'string')
        return { call: changed, report: { ...key, attempts: attempts + key.attempts } };
      return sealAndSend(withKey(changed, key), FIRST_USE, attempts);
    }),
  );
}

/**
 * Asks the server for a message id: a URI that applies a POST at most once. If that fails, it resolves to
 * the report that the call ends with.
 */
export async function reserveKey(call: Call<KeySettings>): Promise<string | Report> {
  const { success, failure, attempts, verdict } = await send(askingCall(call));
  const key = success && !failure ? issuedKey(call, success.head) : undefined;
  if (key) return key;
  const { type, message, members } = failure ?? new Failure(DecodeError, 'got no same-origin Location');
  const explained = new Failure(type, `${message} (at idempotency.reserve)`, members);
  const last = verdict && verdict.failure === failure ? { ...verdict, failure: explained } : undefined;
  return { ...reportUnsent(explained), attempts, verdict: last };
}

function issuedKey({ url }: Call, head: ResponseHead): string | undefined {
  const location = head.header('location');
  const issued = location ? parseUrl(escapeBytes(location), head.url) : undefined;
  if (issued?.origin !== url.origin) return undefined;
  // The key is stored and logged, so it must not echo our query. `withKey` puts that back.
  const ours = url.search.slice(1).split('&');
  issued.search = issued.search
    .slice(1)
    .split('&')
    .filter((pair) => !ours.includes(pair))
    .join('&');
  return savedUrl(issued);
}

/** @throws TypeError unless it is on the call's own origin, since it gets the call's credentials. */
export function reserveUrlOf({ settings, url }: Call<KeySettings>): string {
  const { baseUrl, idempotency } = settings;
  const { reserve = '' } = idempotency;
  const target = baseUrl ? quietly(() => buildUrl(reserve, { baseUrl })) : parseUrl(reserve, url.href);
  return target?.origin === url.origin
    ? target.href
    : refuse('idempotency.reserve must be a path of this API.');
}

/** An empty POST with the call's credentials and limits, but not its body, query or content headers. */
function askingCall(call: Call<KeySettings>): Call {
  const { id, context, settings, request, limits } = call;
  const bare: KeySettings = {
    ...settings,
    headers: withoutContentHeaders(request.headers),
    json: undefined,
    form: undefined,
    body: undefined,
    query: undefined,
    schema: undefined,
    as: 'text',
    // An id that goes unused costs nothing, so this POST is retried like a read.
    safe: true,
  };
  return {
    ...createCall(bare, 'POST', `${settings.idempotency.reserve}`, reserveUrlOf(call)),
    id,
    context,
    limits,
  };
}
