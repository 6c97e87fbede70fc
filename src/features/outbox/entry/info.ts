import { quietly } from '../../../base/quietly.js';
import { withoutQuery } from '../../../http/request/url.js';
import type { EntrySummary, Owners, StoredEntry } from '../../../stores/store.js';
import { scopeOf } from '../../intents/owner.js';
import type { Setup } from '../setup.js';
import type { EntryDetails, EntryInfo, ListedEntryInfo, ListOptions, ParkReason } from '../types.js';
import { bodyOf } from './body.js';
import { outcomeOf } from './doubt.js';
import { readRecord } from './record.js';
import { stateOf } from './state.js';

// What callers see of stored entries.

export async function listEntries(
  setup: Setup,
  owners: Owners,
  { state, limit = Infinity, reason, after }: ListOptions,
): Promise<ListedEntryInfo[]> {
  const entries = await setup.entries.list(owners, state, limit, { reason, after });
  const now = await nowFor(setup, entries);
  return entries.map((entry) => ({
    ...infoOf(entry, now),
    cursor: entry.cursor,
    ...(typeof owners !== 'string' && { scope: scopeOf(entry.owner) }),
  }));
}

export async function describeEntry(setup: Setup, entry: StoredEntry): Promise<EntryDetails> {
  const record = readRecord(entry);
  // Of a damaged entry, whatever can be saved is shown.
  const stored = record ? bodyOf({ record, body: entry.body }) : (entry.body ?? undefined);
  const parsed =
    record?.bodyKind === 'json' ? quietly(() => setup.settings.parseJson(stored as string)) : undefined;
  const awaitsKey = record?.intent && record.intent.since === undefined && record.lastError === undefined;
  return {
    ...infoOf(entry, await nowFor(setup, [entry]), record),
    body: parsed === undefined ? stored : parsed,
    // One that was stored in format 1 or 2 may have no headers.
    problem: record?.problem && { ...record.problem, headers: record.problem.headers ?? {} },
    idempotencyKey: awaitsKey ? undefined : record?.key,
  };
}

/** Only a claim needs the store's clock, to show whether its lease still runs. */
async function nowFor({ entries }: Setup, all: EntrySummary[]): Promise<number> {
  return all.some((entry) => stateOf(entry) === 'claimed') ? entries.now() : Infinity;
}

function infoOf(entry: EntrySummary, now: number, record = readRecord(entry)): EntryInfo {
  const dueAt = entry.reason === null ? (entry.dueAt ?? undefined) : undefined;
  return {
    id: entry.id,
    method: record?.method ?? '',
    path: withoutQuery(record?.target ?? ''),
    lane: entry.lane ?? undefined,
    meta: record?.meta,
    state: entry.reason === null ? 'pending' : 'parked',
    reason: (entry.reason ?? undefined) as ParkReason | undefined,
    outcome: outcomeOf(entry, record),
    attempts: entry.attempts,
    addedAt: entry.addedAt,
    dueAt: dueAt && Math.max(dueAt, record?.runAt ?? 0),
    sending: stateOf(entry) === 'claimed' && (dueAt ?? 0) > now,
    lastError: record?.lastError,
  };
}
