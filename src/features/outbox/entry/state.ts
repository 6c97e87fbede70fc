import type { EntryChange, EntrySummary } from '../../../stores/store.js';
import type { ParkReason } from '../types.js';
import { outcomeOfStored } from './doubt.js';
import { type Entry, writeRecord } from './record.js';

/**
 * - `'queued'`: it waits for a worker, for its `runAt`, or for those ahead of it in its lane.
 * - `'backing-off'`: it waits after a failure. `resume` can end that wait.
 * - `'claimed'`: a worker has it, or had it until the worker died.
 * - `'reporting'`: it is parked, and a worker is telling `onParked`.
 * - `'unreported'`: it is parked, and comes due again because `onParked` threw.
 * - `'parked'`: it waits for a person.
 */
export type State = 'queued' | 'backing-off' | 'claimed' | 'reporting' | 'unreported' | 'parked';

/** What an event may change of an entry. Whatever it leaves out stays as it is stored. */
export type Revision = { readonly [Name in keyof Entry]?: Entry[Name] | undefined };

/** All that can happen to a stored entry, except claiming and removing it, which the store does. */
export type Event = { readonly revision?: Revision } & (
  | { readonly type: 'rewrite' }
  | { readonly type: 'release'; readonly unclaimed: EntrySummary }
  | { readonly type: 'schedule'; readonly at: number }
  | { readonly type: 'back-off'; readonly delayMs: number; readonly askedMs?: number | undefined }
  | { readonly type: 'park'; readonly reason: ParkReason; readonly reports: boolean }
  | { readonly type: 'report' }
  | { readonly type: 'fail-report'; readonly delayMs: number }
  | { readonly type: 'hurry'; readonly at: number }
  | { readonly type: 'update'; readonly at?: number | undefined }
  | { readonly type: 'revive'; readonly at?: number | undefined }
);

export interface Terms {
  /** On the store's clock, like every time here. */
  readonly now: number;
  /** Makes the next token unlike any other. */
  readonly nonce: string;
  readonly leaseMs: number;
}

const ALLOWED_IN: Record<Event['type'], readonly State[]> = {
  rewrite: ['claimed'],
  release: ['claimed', 'reporting'],
  schedule: ['claimed'],
  'back-off': ['claimed'],
  park: ['claimed'],
  report: ['reporting'],
  'fail-report': ['reporting'],
  hurry: ['queued', 'backing-off', 'claimed', 'reporting', 'unreported'],
  update: ['queued', 'backing-off', 'reporting', 'unreported', 'parked'],
  revive: ['reporting', 'unreported', 'parked'],
};

/** What the store must hold after an event, or `undefined` if the entry's state does not allow the event. */
export function transition(entry: EntrySummary, event: Event, terms: Terms): EntryChange | undefined {
  if (!ALLOWED_IN[event.type].includes(stateOf(entry))) return undefined;
  if (event.type === 'update' && outcomeOfStored(entry) !== 'not-applied') return undefined;
  const { record, body, attempts = entry.attempts, doubtAt = entry.doubtAt } = event.revision ?? {};
  return {
    record: record ? writeRecord(record) : entry.record,
    body: body ?? undefined,
    attempts,
    doubtAt,
    reason: entry.reason,
    token: terms.nonce,
    delayMs: 0,
    ...changeFor(event, entry, terms),
  };
}

function changeFor(event: Event, entry: EntrySummary, { now, nonce, leaseMs }: Terms): Partial<EntryChange> {
  const state = stateOf(entry);
  const unreported = entry.reason !== null;
  switch (event.type) {
    case 'rewrite': {
      // The attempt that follows is recorded in advance, as a claim records it, in case the worker dies.
      const doubtAt = event.revision?.doubtAt ?? now;
      return { token: entry.token, attempts: entry.attempts, doubtAt, delayMs: leaseMs };
    }
    case 'release': {
      const { attempts, doubtAt, dueAt } = event.unclaimed;
      return { attempts, doubtAt, delayUntil: dueAt ?? now, unreported };
    }
    case 'schedule':
      return { delayUntil: event.at };
    case 'back-off': {
      const askedUntil = event.askedMs ? now + Math.min(event.askedMs, event.delayMs) : 0;
      return { token: backoffToken(askedUntil, nonce), delayMs: event.delayMs };
    }
    case 'park':
      // It stays under the lease until `onParked` has run. After a crash, another worker runs it.
      return event.reports
        ? { reason: event.reason, token: entry.token, delayMs: leaseMs, unreported: true }
        : { reason: event.reason };
    case 'report':
      return {};
    case 'fail-report':
      return { token: backoffToken(0, nonce), delayMs: event.delayMs, unreported };
    case 'hurry':
      // A worker that is alive must have the time to renew its claim.
      return { token: entry.token, delayUntil: event.at + (isClaim(entry) ? leaseMs : 0), unreported };
    case 'update': {
      const askedUntil = askedUntilOf(entry);
      const dueAt = entry.dueAt ?? entry.addedAt;
      if (askedUntil === undefined)
        return { delayUntil: event.at ?? dueAt, unreported: state === 'unreported' };
      // A new `runAt` replaces the entry's own backoff, but no wait that the server asked for.
      const isRescheduled = event.at !== undefined && !unreported;
      if (isRescheduled && event.at >= askedUntil) return { delayUntil: event.at };
      return {
        token: backoffToken(askedUntil, nonce),
        delayUntil: isRescheduled ? askedUntil : dueAt,
        unreported,
      };
    }
    case 'revive':
      return { reason: null, delayUntil: event.at };
  }
}

export function stateOf(entry: EntrySummary): State {
  if (entry.reason === null) {
    if (isClaim(entry)) return 'claimed';
    return askedUntilOf(entry) === undefined ? 'queued' : 'backing-off';
  }
  if (entry.dueAt === null) return 'parked';
  return isClaim(entry) ? 'reporting' : 'unreported';
}

// A token is new with each state, which shuts out a worker that has lost its claim. It also says what the
// entry's due time stands for, so that the state is known even of an entry whose record cannot be read.

export const claimToken = (nonce: string): string => `claim:${nonce}`;

const isClaim = ({ token }: EntrySummary): boolean => token.startsWith('claim:');

export const BACKOFF_PREFIX = 'backoff:';

const backoffToken = (askedUntil: number, nonce: string): string =>
  `${BACKOFF_PREFIX}${Math.ceil(askedUntil)}:${nonce}`;

/** For an entry that waits out a backoff: when the wait that the server asked for ends, or 0 if it asked for none. */
export function askedUntilOf({ token }: EntrySummary): number | undefined {
  const [kind, askedUntil] = token.split(':');
  return kind === 'backoff' ? Number(askedUntil) : undefined;
}
