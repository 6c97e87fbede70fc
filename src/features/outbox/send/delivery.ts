import type { RequestError } from '../../../base/errors.js';
import type { Success } from '../../../core/outcome/report.js';
import type { Entry } from '../entry/record.js';
import type { Setup } from '../setup.js';
import type { ParkReason } from '../types.js';
import type { Lease } from './lease.js';

/** One claim of an entry. It goes step by step until a step gives an ending, which is then settled. */
export interface Delivery {
  readonly setup: Setup;
  readonly lease: Lease;
  readonly host: Host;
  /** The entry as it stands, less the attempt and the doubt that the claim recorded in advance. */
  entry: Entry;
  /** The last failure under this claim. */
  error?: RequestError | undefined;
  health?: Health | undefined;
  hasJoinedIntent?: boolean;
  /** A refusal has left the entry in doubt, and it has been sent once more for the replay. */
  hasAskedForReplay?: boolean;
  /** How long it has waited between checks. */
  waitedMs?: number;
}

/** Takes a delivery further. It gives no ending if there is a next step, and rejects only if the store fails. */
export type Step = (delivery: Delivery) => Promise<Ending | undefined>;

export type Ending =
  | { readonly type: 'delivered'; readonly answer: Success }
  /** Another entry under its intent makes the write. */
  | { readonly type: 'duplicate' }
  | { readonly type: 'parked'; readonly reason: ParkReason }
  /** It has failed, and may fare better after a backoff or the wait that the server asked for. */
  | { readonly type: 'failed'; readonly askedMs?: number | undefined }
  /** It has to wait, through no fault of its own: for its next check, or for the entry with this id. */
  | { readonly type: 'waiting'; readonly delayMs: number; readonly waitsFor?: string }
  /** Its `runAt` has not come. */
  | { readonly type: 'early'; readonly at: number }
  /** The worker may not send it just now. */
  | { readonly type: 'held' };

export const HELD: Ending = { type: 'held' };

/** What a delivery says of the chances of its scope's next. One that was not sent or was rate limited says nothing. */
export type Health = 'answered' | 'failed';

/** What a delivery needs of its worker. */
export interface Host {
  /** The scope is paused, or is probing and this would be no probe. */
  isGateClosed(isRetry: boolean): boolean;
  /** Other entries are waiting for a slot, and no flush is waiting for this one's retries. */
  isSlotWanted(): boolean;
  /** Asks `canSend`, or who is signed in. Never rejects. */
  allows(): Promise<boolean>;
  /** Pauses the scope. Never rejects. */
  pause(askedMs: number | undefined): Promise<void>;
  runCallback(callback: () => unknown): Promise<void>;
  /** The delivery has made its last attempt, and has come to this stage. */
  enter(stage: 'callback' | 'storing'): void;
}

/** What the worker learns once a claim is settled. */
export interface Settled {
  readonly isDelivered?: boolean;
  /** It is due as it was before the claim. */
  readonly isReleased?: boolean;
  /** Set if it comes due again after a wait. */
  readonly dueInMs?: number | undefined;
  readonly waitsFor?: string | undefined;
  readonly health?: Health | undefined;
}

/** Stores the entry as it now stands, before anything is sent by it. */
export async function rewrite(delivery: Delivery, entry: Entry): Promise<undefined> {
  const body = entry.body === delivery.entry.body ? undefined : entry.body;
  delivery.entry = entry;
  await delivery.lease.commit({ type: 'rewrite', revision: { ...entry, body } });
}
