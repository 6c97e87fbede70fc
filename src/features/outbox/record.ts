import type { Outcome } from '../../base/errors.js';
import { isObject, membersOf, stringOf } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import { withoutQuery } from '../../http/request/url.js';
import { isIdempotent } from '../../policy/methods.js';
import type { EntrySummary, StoredEntry } from '../../stores/store.js';
import type { EntryDetails, EntryInfo, ParkReason, StoredProblem } from './types.js';

/** The format of the records that this release writes. */
export const ENTRY_VERSION = 1;

/** What the outbox stores of an entry, as JSON, beside its body. */
export interface EntryRecord {
  readonly version: typeof ENTRY_VERSION;
  readonly method: string;
  /** The path before `params`, for observers. */
  readonly route: string;
  /** The path with its params and query, and nothing of the base URL. */
  readonly target: string;
  /** Only the entry's own. `null` removes one of the client's. */
  readonly headers: Readonly<Record<string, string | null>>;
  readonly bodyKind: 'none' | 'json' | 'text' | 'bytes';
  /** In bytes, so that a body which the store has lost or cut short is never sent. */
  readonly bodySize?: number | undefined;
  /** `null` is no limit. */
  readonly timeout?: number | null | undefined;
  readonly meta?: unknown;
  /** The entry's own, for plugins, `auth` and observers. */
  readonly context?: object | undefined;
  /** A PUT or DELETE may have none, and stores its own as `optionalKey`: 0.1.1 parks one that has a `key`. */
  readonly key?: string | undefined;
  /** How the key is sent. Where it is absent, the client's way is taken for it. */
  readonly keyPlace?: string | undefined;
  /** A browser may have been refused only its hidden copy, so the key is kept. When that was first used. */
  readonly refusedAt?: number | undefined;
  /** A success was seen, but the entry could not be handed over. */
  readonly applied?: boolean | undefined;
  readonly problem?: StoredProblem | undefined;
}

/** `undefined` if the record is damaged, or of a version that this release does not know. */
export function readRecord({ record }: EntrySummary): EntryRecord | undefined {
  const read = membersOf(quietly(() => JSON.parse(record)));
  const whole =
    read.version === ENTRY_VERSION &&
    [read.method, read.route, read.target].every((member) => typeof member === 'string') &&
    isObject(read.headers) &&
    /^(none|json|text|bytes)$/.test(`${read.bodyKind}`) &&
    (!!stringOf(read.key) || read.method === 'PUT' || read.method === 'DELETE');
  const { optionalKey, ...members } = read;
  return whole ? ({ key: optionalKey, ...members } as EntryRecord) : undefined;
}

export function writeRecord(record: EntryRecord): string {
  return JSON.stringify(needsKey(record) ? record : { ...record, key: undefined, optionalKey: record.key });
}

/** Whether only its key makes the request safe to repeat. */
export function needsKey({ method }: EntryRecord): boolean {
  return !isIdempotent(method);
}

export function hasWholeBody({ body }: StoredEntry, { bodySize }: EntryRecord): boolean {
  return body?.length === bodySize;
}

/** A body goes out as it came in, a leading byte order mark too. */
const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

export function bodyOf(
  { body }: StoredEntry,
  { bodyKind }: EntryRecord,
): string | Uint8Array<ArrayBuffer> | undefined {
  if (!body) return undefined;
  return bodyKind === 'bytes' ? body : utf8.decode(body);
}

/** Whether the key may have reached the server in another place than `keyPlace`. */
export function isKeyMoved({ doubtAt }: EntrySummary, record: EntryRecord, keyPlace: string): boolean {
  return doubtAt !== null && (record.keyPlace ?? keyPlace) !== keyPlace;
}

export function outcomeOfEntry({ doubtAt }: EntrySummary, record: EntryRecord | undefined): Outcome {
  if (record?.applied) return 'applied';
  return doubtAt === null && record ? 'not-applied' : 'unknown';
}

export function infoOf(entry: EntrySummary, record = readRecord(entry)): EntryInfo {
  return {
    id: entry.id,
    method: record?.method ?? '',
    path: withoutQuery(record?.target ?? ''),
    lane: entry.lane ?? undefined,
    meta: record?.meta,
    state: entry.reason === null ? 'pending' : 'parked',
    reason: (entry.reason ?? undefined) as ParkReason | undefined,
    outcome: outcomeOfEntry(entry, record),
    attempts: entry.attempts,
  };
}

export function detailsOf(entry: StoredEntry, parseJson: (text: string) => unknown): EntryDetails {
  const record = readRecord(entry);
  // Of a damaged entry, whatever can be saved is shown.
  const stored = record ? bodyOf(entry, record) : (entry.body ?? undefined);
  const parsed = record?.bodyKind === 'json' ? quietly(() => parseJson(stored as string)) : undefined;
  const body = parsed === undefined ? stored : parsed;
  return { ...infoOf(entry, record), body, problem: record?.problem, idempotencyKey: record?.key };
}
