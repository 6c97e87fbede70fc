import { isA, isBlob } from '../../base/bytes.js';
import * as is from '../../base/checks.js';
import { createCall } from '../../core/call/create-call.js';
import { errorOf } from '../../core/outcome/report.js';
import { checkBlobSize } from '../../http/runtime.js';
import type { CallOptions, ClientOptions } from '../options.js';
import { type AnyClient, settingsFor } from './client.js';
import { TusUpload } from './tus/tus-upload.js';
import { checkTusOptions, ENTRY, type ForEntry, type TusOptions, type UploadState } from './upload-state.js';

/** `timeout` and `deadline` apply to each request. `onUploadProgress` counts over the whole upload. */
export interface UploadOptions extends ClientOptions, Pick<CallOptions, 'params' | 'query'>, TusOptions {
  /** A Blob is read one chunk at a time. Bytes are copied. */
  body: Blob | ArrayBuffer | ArrayBufferView;
  /** Resumes an upload: the URL that `onStart` got for this same body. If that upload is gone, the call fails. */
  from?: string | URL | undefined;
  /** Gets the URL of each new upload, and is awaited before the first byte is sent. */
  onStart?: ((url: string) => unknown) | undefined;
}

const BODY: is.Rule = [
  'a Blob or bytes',
  (body) => isBlob(body) || isA('ArrayBuffer', body) || ArrayBuffer.isView(body),
];

/** A call's options that contradict what tus sends and reads. */
const NOT_FOR_UPLOADS = ['json', 'form', 'as', 'schema', 'intent', 'idempotencyKey'] as const;

/**
 * Sends a Blob or bytes by tus 1.0. After a dropped connection or a stall, it resumes from the server's offset.
 * An upload that the server may have finished is never started again.
 * @throws TypeError for a bad option, with nothing sent, and otherwise a `RequestError`. Its outcome is
 * `'unknown'` if the server may have finished the upload.
 */
export async function upload(
  api: AnyClient,
  path: string | URL,
  options: UploadOptions,
): Promise<{ url: string }> {
  is.check('options', options, is.object);
  const { body, metadata, chunkSize, origins, from, onStart, ...rest } = options;
  is.check('body', body, BODY);
  is.checkAll('', { from, onStart }, { from: is.url, onStart: is.callback });
  for (const name of NOT_FOR_UPLOADS) {
    if ((options as CallOptions)[name] !== undefined) is.refuse(`${name} is not an option of upload.`);
  }
  const tusOptions = checkTusOptions('', { metadata, chunkSize, origins });
  const entry = (options as ForEntry)[ENTRY];
  const settings = settingsFor(api, rest);
  // tus has its own way to learn what arrived, so its requests are never reconciled.
  const call = createCall({ ...settings, reconcile: undefined, entryId: entry?.id }, 'POST', path);
  const blob = isBlob(body) ? body : new Blob([body as BlobPart]);
  await checkBlobSize(blob);

  // Whoever began the upload at `from` may have finished it.
  const state: UploadState = from ? { url: `${from}`, lastChunk: 'unknown' } : { lastChunk: 'not-applied' };
  const plan = { ...tusOptions, call, path: `${path}`, body: blob, onStart, entry };
  const report = await new TusUpload(plan, entry?.state ?? state).run();
  entry?.onReport(report);
  if (report.failure) throw errorOf(call, report, report.failure);
  return report.success?.data as { url: string };
}
