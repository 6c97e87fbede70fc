import { DecodeError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { type Call, createCall } from '../../core/call.js';
import { attemptUntilDone } from '../../core/retry.js';
import { withoutContentHeaders } from '../../http/request/headers.js';
import { escapeBytes, parseUrl, savedUrl } from '../../http/request/url.js';
import { reserveUrlOf } from './key.js';

/** Asks the server for a message id: a URI that applies whatever is posted to it once. */
export async function reserveKey(call: Call): Promise<string> {
  const asking = askingCall(call);
  try {
    const { head } = await attemptUntilDone(asking);
    const location = head.header('location');
    const issued = location ? parseUrl(escapeBytes(location), head.url) : undefined;
    if (issued?.origin !== call.url.origin) throw new Failure(DecodeError, 'got no same-origin Location');
    // The key is stored and logged, so it must not echo our query. `attachKey` puts that back.
    const ours = call.url.search.slice(1).split('&');
    issued.search = issued.search
      .slice(1)
      .split('&')
      .filter((pair) => !ours.includes(pair))
      .join('&');
    return savedUrl(issued);
  } catch (failure) {
    call.attempts = asking.attempts;
    if (failure instanceof Failure) failure.message += ' (at idempotency.reserve)';
    throw failure;
  }
}

/** An empty POST with the call's credentials and limits, and without what describes its body or target. */
function askingCall(call: Call): Call {
  const { settings, request, limits } = call;
  const headers = withoutContentHeaders(request.headers);
  const bare = {
    ...settings,
    headers,
    json: undefined,
    body: undefined,
    query: undefined,
    schema: undefined,
  };
  // An id that goes unused costs nothing, so this POST is retried like a read.
  const asking = createCall(
    { ...bare, as: 'text', safe: true },
    'POST',
    `${settings.idempotency.reserve}`,
    reserveUrlOf(call),
  );
  return { ...asking, limits };
}
