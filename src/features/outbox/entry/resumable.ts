import type { TusOptions, UploadState } from '../../streams/upload-state.js';

/** What a resumable entry stores: its options, and how far its upload has come. */
export type StoredUpload = TusOptions & Partial<UploadState>;

/** The options alone, for an upload that starts from the beginning. */
export function asNewUpload({ metadata, chunkSize, origins }: TusOptions): StoredUpload {
  return { metadata, chunkSize, origins };
}
