import { RequestError } from '../../../base/errors.js';
import { type Failure, failingAs } from '../../../base/failure.js';
import type { Report } from '../../../core/outcome/report.js';
import type { UploadEntry, UploadState } from '../upload-state.js';
import { FailedRequest } from './tus-client.js';

const storeFailure = failingAs(RequestError, 'could not store its progress');

/** Owns an upload's state, and so knows whether the server may have finished it. */
export class UploadLog {
  /** Set once no later attempt can change how the upload ends. */
  deadEnd: Report['deadEnd'];

  constructor(
    public state: UploadState,
    readonly entry: UploadEntry | undefined,
  ) {}

  async save(changes: Partial<UploadState>): Promise<void> {
    this.state = { ...this.state, ...changes };
    await this.entry?.save(this.state).catch((cause) => Promise.reject(storeFailure(cause)));
  }

  /** Sends the request that finishes the upload. Its doubt is stored first, in case the process dies. */
  async sendLastChunk<Value>(send: () => Promise<Value>): Promise<Value> {
    const before = this.state.lastChunk;
    await this.save({ lastChunk: 'unknown' });
    try {
      return await send();
    } catch (failed) {
      if (!(failed instanceof FailedRequest)) throw failed;
      // A browser may resend a request unseen. The copy of one that finished the upload may find it gone.
      const mayBeCopy = failed.isGone && failed.verdict?.evidence.maybeCopy;
      await this.save({
        lastChunk: failed.error.outcome === 'not-applied' && !mayBeCopy ? before : 'unknown',
        rejectedWith: failed.verdict?.evidence.unauthorized ? undefined : failed.status,
      });
      throw failed;
    }
  }

  /** Appends to a failure why the upload ends with it permanently. */
  giveUp(deadEnd: Report['deadEnd'], failure: Failure, why: string): Failure {
    this.deadEnd = deadEnd;
    failure.message += `. ${why}`;
    return failure;
  }
}
