import type { Bytes } from '../../../base/bytes.js';
import { onAbort } from '../../../base/limits.js';
import type { Report } from '../../../core/outcome/report.js';
import { ENTRY, type UploadEntry, type UploadState } from '../../streams/upload-state.js';
import { optionsOf } from '../entry/call.js';
import type { Entry } from '../entry/record.js';
import { asNewUpload } from '../entry/resumable.js';
import type { Delivery } from './delivery.js';
import { reasonToHold } from './hold.js';

/**
 * Sends a resumable entry from where it got to. The report's outcome covers earlier claims too.
 * @throws TypeError if the outbox or the client is set up wrongly.
 */
export async function sendUpload(delivery: Delivery): Promise<Report> {
  const { setup, lease, entry } = delivery;
  if (!setup.upload) throw new TypeError('A resumable entry needs an outbox with the upload option.');
  const { record } = entry;
  const tusOptions = asNewUpload(record.resumable ?? {});
  let report: Report | undefined;
  const uploadEntry: UploadEntry = {
    id: lease.unclaimed.id,
    state: uploadStateOf(entry),
    // A wait that the server asks for pauses the scope, and is spent in the store.
    guard: async ({ delayMs, after }) => {
      if (after?.askedMs) return 'paused';
      return delayMs > 0 ? undefined : reasonToHold(delivery, false);
    },
    save: (state) => delivery.save({ record: { ...record, resumable: { ...tusOptions, ...state } } }),
    onReport: (ended) => (report = ended),
  };

  // An upload can resume, so a stop aborts it at once.
  const controller = new AbortController();
  const stopListening = onAbort([lease.signal], () => controller.abort());
  const options = {
    ...optionsOf(setup, lease.unclaimed.owner, record),
    ...tusOptions,
    body: entry.body as Bytes | Blob,
    signal: controller.signal,
    [ENTRY]: uploadEntry,
  };
  const thrown = await setup.upload(setup.api, record.target, options).catch((error: unknown) => error);
  stopListening();
  if (!report) throw thrown;
  // However many requests it made, this was one attempt. Being held back or stopped uses up none.
  const isInterrupted = lease.isHalted || (report.held && !report.verdict);
  return { ...report, attempts: isInterrupted ? 0 : 1 };
}

function uploadStateOf({ record, doubtAt }: Entry): UploadState {
  const { url, lastChunk, rejectedWith } = record.resumable ?? {};
  if (lastChunk || !url) return { url, lastChunk: lastChunk ?? 'not-applied', rejectedWith };
  // Release 0.3.0 stored the URL alone. Any doubt or rejection in such an entry may be of its last chunk.
  if (record.applied) return { url, lastChunk: 'applied' };
  return {
    url,
    lastChunk: doubtAt === null ? 'not-applied' : 'unknown',
    rejectedWith: record.lastError?.status,
  };
}
