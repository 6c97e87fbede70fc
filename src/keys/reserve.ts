import { type Call, createCall } from '../call/call.js';
import { attemptUntilDone } from '../call/retry.js';
import { DecodeError } from '../errors/errors.js';
import { Failure } from '../errors/failure.js';
import { parseUrl } from '../request/url.js';

/** Asks the server for a message id: a URI that applies whatever is posted to it once. */
export async function reserveKey(call: Call): Promise<string> {
  const { settings, url } = call;
  const { reserve = '' } = settings.idempotency;
  // An id that goes unused costs nothing, so this POST is retried like a read.
  const bare = { ...settings, json: undefined, body: undefined, query: undefined, schema: undefined };
  const asking = createCall(
    { ...bare, as: 'text', safe: true },
    'POST',
    reserve,
    settings.baseUrl ? reserve : parseUrl(reserve, url.href)?.href,
  );
  asking.limits = call.limits;
  try {
    const { head } = await attemptUntilDone(asking);
    const location = head.header('location');
    const issued = location ? parseUrl(location, head.url) : undefined;
    if (issued?.origin === url.origin) return issued.origin + issued.pathname + issued.search;
    throw new Failure(DecodeError, 'got no same-origin Location from idempotency.reserve');
  } catch (failure) {
    call.attempts = asking.attempts;
    throw failure;
  }
}
