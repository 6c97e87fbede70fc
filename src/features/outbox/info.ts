import { quietly } from '../../base/quietly.js';
import { withoutQuery } from '../../http/request/url.js';
import type { EntrySummary, Owners, StoredEntry } from '../../stores/store.js';
import { scopeOf } from '../intents/owner.js';
import type { Context } from './context.js';
import { bodyOf, outcomeOfEntry, readRecord } from './record.js';
import { isClaimToken } from './tokens.js';
import type { EntryDetails, EntryInfo, ListOptions, ParkReason } from './types.js';

// What callers see of stored entries.

export async function listEntries(
  context: Context,
  owners: Owners,
  options: ListOptions,
): Promise<EntryInfo[]> {
  const entries = await context.entries.list(owners, options.state, options.limit ?? Infinity);
  const now = await nowFor(context, entries);
  if (typeof owners === 'string') return entries.map((entry) => infoOf(entry, now));
  return entries.map((entry) => ({ ...infoOf(entry, now), scope: scopeOf(entry.owner) }));
}

export async function describeEntry(context: Context, entry: StoredEntry): Promise<EntryDetails> {
  const record = readRecord(entry);
  // Of a damaged entry, whatever can be saved is shown.
  const stored = record ? bodyOf({ record, body: entry.body }) : (entry.body ?? undefined);
  const parsed =
    record?.bodyKind === 'json' ? quietly(() => context.settings.parseJson(stored as string)) : undefined;
  const awaitsKey = record?.intent && record.intent.since === undefined && record.lastError === undefined;
  return {
    ...infoOf(entry, await nowFor(context, [entry]), record),
    body: parsed === undefined ? stored : parsed,
    problem: record?.problem,
    idempotencyKey: awaitsKey ? undefined : record?.key,
  };
}

/** Only a claim needs the store's clock, to show whether its lease still runs. */
async function nowFor({ entries }: Context, all: EntrySummary[]): Promise<number> {
  return all.some(({ token }) => isClaimToken(token)) ? entries.now() : Infinity;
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
    outcome: outcomeOfEntry(entry.doubtAt, record),
    attempts: entry.attempts,
    addedAt: entry.addedAt,
    dueAt,
    sending: isClaimToken(entry.token) && (dueAt ?? 0) > now,
    lastError: record?.lastError,
  };
}
