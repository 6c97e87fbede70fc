import type { Bytes } from '../../../base/bytes.js';
import { ProblemError, RequestError } from '../../../base/errors.js';
import { onAbort } from '../../../base/limits.js';
import type { Plugin } from '../../../core/hooks.js';
import { headOf } from '../../streams/client.js';
import { mayPass } from '../../streams/tus.js';
import type { UploadOptions } from '../../streams/upload.js';
import { optionsOf } from '../entry/call.js';
import { problemOf, secretsOf } from '../entry/redact.js';
import { type Delivery, type Ending, HELD, rewrite, type Step } from './delivery.js';
import { countAttempt, failIn, noteError } from './failure.js';
import { reasonToHold } from './hold.js';

/** Sends a resumable entry, from where it got to. Since a cut costs it nothing, a stop aborts it at once. */
export const sendUpload: Step = async (delivery) => {
  const { setup, lease, entry } = delivery;
  const controller = new AbortController();
  const stopListening = onAbort([lease.signal], () => controller.abort());
  try {
    if (!setup.upload) throw new TypeError('A resumable entry needs an outbox with the upload option.');
    const data = await setup.upload(
      setup.api,
      entry.record.target,
      uploadOptionsOf(delivery, controller.signal),
    );
    const head = headOf({ status: 204, url: data.url, headers: new Headers() });
    return { type: 'delivered', answer: { data, head } };
  } catch (error) {
    if (!lease.isHalted) countAttempt(delivery);
    return error instanceof RequestError
      ? await endingOf(delivery, error)
      : failIn(delivery, 'the client', error);
  } finally {
    stopListening();
  }
};

function uploadOptionsOf(delivery: Delivery, signal: AbortSignal): UploadOptions {
  const { setup, lease, entry } = delivery;
  const { record } = entry;
  const hold: Plugin = {
    async attempt(_request, next) {
      const reason = await reasonToHold(delivery, false);
      if (reason) lease.abort(`it was held back (${reason})`);
      return next();
    },
  };
  return {
    ...optionsOf(setup, lease.unclaimed.owner, record),
    body: entry.body as Bytes | Blob,
    metadata: record.resumable?.metadata,
    from: record.resumable?.url,
    onStart: (url) =>
      rewrite(delivery, { ...entry, record: { ...record, resumable: { ...record.resumable, url } } }),
    plugins: [hold],
    signal,
  };
}

async function endingOf(delivery: Delivery, error: RequestError): Promise<Ending> {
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
  // What `auth` gave is not known here, so it could not be masked.
  const isUnmasked = !!settings.auth || status === 401;
  const problem = problemOf(error, secretsOf(settings, settings.headers), isUnmasked);
  noteError(delivery, error, {
    status,
    problem: problem && isUnmasked ? { ...problem, title: undefined } : problem,
  });
  const isRefused = status < 500 && status !== 401 && !mayPass(error);
  delivery.health = isRefused ? 'answered' : 'failed';
  if (isRefused) return { type: 'parked', reason: 'rejected' };
  if (status === 429 || askedMs) await host.pause(askedMs);
  return { type: 'failed', askedMs };
}
