import type { Bytes } from '../../../base/bytes.js';
import { ProblemError, RequestError } from '../../../base/errors.js';
import { onAbort } from '../../../base/limits.js';
import type { HeaderChanges } from '../../../http/request/headers.js';
import { settingsOf } from '../../options.js';
import { headOf, requesterOf } from '../../streams/client.js';
import { mayPass } from '../../streams/tus.js';
import type { UploadOptions } from '../../streams/upload.js';
import { optionsOf } from '../entry/call.js';
import { problemOf, secretsOf } from '../entry/redact.js';
import { type Delivery, type Ending, HELD, rewrite, type Step } from './delivery.js';
import { countAttempt, failIn, noteError } from './failure.js';
import { reasonToHold } from './hold.js';
import { isFromGateway } from './outcome.js';

/** Sends a resumable entry, from where it got to. Since a cut costs it nothing, a stop aborts it at once. */
export const sendUpload: Step = async (delivery) => {
  const { setup, lease, entry } = delivery;
  const controller = new AbortController();
  const stopListening = onAbort([lease.signal], () => controller.abort());
  const api = requesterOf(setup.api).extend({});
  let credentials: HeaderChanges | undefined;
  settingsOf(api).guard = async (next) => {
    if (next.delayMs > 0) return undefined;
    credentials = next.credentials;
    const reason = await reasonToHold(delivery, false);
    if (reason) lease.abort(`it was held back (${reason})`);
    return reason;
  };
  try {
    if (!setup.upload) throw new TypeError('A resumable entry needs an outbox with the upload option.');
    const data = await setup.upload(api, entry.record.target, uploadOptionsOf(delivery, controller.signal));
    const head = headOf({ status: 204, url: data.url, headers: new Headers() });
    return { type: 'delivered', answer: { data, head } };
  } catch (error) {
    if (!lease.isHalted) countAttempt(delivery);
    return error instanceof RequestError
      ? await endingOf(delivery, error, credentials)
      : failIn(delivery, 'the client', error);
  } finally {
    stopListening();
  }
};

function uploadOptionsOf(delivery: Delivery, signal: AbortSignal): UploadOptions {
  const { setup, lease, entry } = delivery;
  const { record } = entry;
  const { when } = setup.settings.retry;
  return {
    ...optionsOf(setup, lease.unclaimed.owner, record),
    body: entry.body as Bytes | Blob,
    metadata: record.resumable?.metadata,
    from: record.resumable?.url,
    onStart: (url) =>
      rewrite(delivery, { ...entry, record: { ...record, resumable: { ...record.resumable, url } } }),
    // A wait that the server asks for pauses the scope, and is spent in the store.
    retry: { when: (error) => (error instanceof ProblemError && error.retryAfter ? false : when?.(error)) },
    signal,
  };
}

async function endingOf(
  delivery: Delivery,
  error: RequestError,
  credentials: HeaderChanges | undefined,
): Promise<Ending> {
  const { setup, lease, host, entry } = delivery;
  const { settings } = setup;
  if (error.outcome !== 'not-applied') delivery.entry = { ...entry, doubtAt: entry.doubtAt ?? lease.now() };
  if (lease.isHalted) return HELD;
  if (!(error instanceof ProblemError)) {
    // As for any entry, only the API's own refusal parks it. `onError` hears of what time alone may not mend.
    if (/^(Request|Decode)Error$/.test(error.name)) setup.report(error);
    noteError(delivery, error);
    delivery.health = 'failed';
    return { type: 'failed' };
  }

  const { status, retryAfter: askedMs } = error;
  const problem = problemOf(error, secretsOf(settings, settings.headers, credentials), status === 401);
  noteError(delivery, error, { status, problem });
  const isRefused = status !== 401 && !mayPass(error) && !isFromGateway(status);
  delivery.health = isRefused ? 'answered' : 'failed';
  if (isRefused) return { type: 'parked', reason: 'rejected' };
  if (status === 429 || askedMs) await host.pause(askedMs);
  return { type: 'failed', askedMs };
}
