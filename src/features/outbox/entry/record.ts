import { isObject, type JsonObject, membersOf, stringOf } from '../../../base/json.js';
import { quietly } from '../../../base/quietly.js';
import { isIdempotent } from '../../../policy/methods.js';
import type { EntrySummary, NewEntry } from '../../../stores/store.js';
import type { StoredProblem } from './redact.js';
import type { StoredUpload } from './resumable.js';

/** What the outbox stores of an entry, as JSON, beside its body. */
export interface EntryRecord extends Doubt {
  readonly method: string;
  /** The path before `params`, for observers. */
  readonly route: string;
  /** The path with its params and query, and nothing of the base URL. */
  readonly target: string;
  /** The names of the client's `query` that the entry's `query` replaces or removes. */
  readonly queryNames?: readonly string[] | undefined;
  /** Only the entry's own. `null` removes one of the client's. */
  readonly headers: Readonly<Record<string, string | null>>;
  /** A `'blob'` is stored as one. So is a `'form'`, whose body is its files, end to end. */
  readonly bodyKind: 'none' | 'json' | 'text' | 'bytes' | 'blob' | 'form';
  /** In bytes, so that a body which the store has lost or truncated is never sent. */
  readonly bodySize?: number | undefined;
  readonly form?: StoredForm | undefined;
  /** `null` is no limit. */
  readonly timeout?: number | null | undefined;
  readonly as?: 'text' | undefined;
  readonly runAt?: number | undefined;
  readonly meta?: unknown;
  /** The entry's own, for plugins, `auth` and observers. */
  readonly context?: object | undefined;
  /** Set if it is sent by `upload`. */
  readonly resumable?: StoredUpload | undefined;

  /** The ref of each `later` value that has yet to be filled in, as JSON, by the marker that stands for it. */
  readonly blanks?: Readonly<Record<string, string>> | undefined;
  /** A digest of the request as it was with its `later` values, which identifies it if it is added again. */
  readonly template?: string | undefined;
  /** The headers that `template` covers. */
  readonly laterHeaders?: readonly string[] | undefined;
  readonly intent?: EntryIntent | undefined;

  /** A PUT or DELETE may have none, and stores its own as `optionalKey`: 0.1.1 parks one that has a `key`. */
  readonly key?: string | undefined;
  /** It was added with no key and is not idempotent, so it must never be repeated while it is in doubt. */
  readonly keyless?: true | undefined;
  /** How the key is sent. If this is absent, the client's way is assumed. */
  readonly keyPlace?: string | undefined;
  /** The attempts that it had had when it was last revived. `maxAttempts` counts from there. */
  readonly attemptsBefore?: number | undefined;
  readonly problem?: StoredProblem | undefined;
  readonly lastError?: LastError | undefined;
}

/** What the record says of earlier attempts. Only `doubt.ts` interprets it. */
interface Doubt {
  /** A success was seen, but `onDelivered` has not resolved. */
  readonly applied?: boolean | undefined;
  /** When the key was first used, if it is kept because a rejection may have been of a browser's hidden resend. */
  readonly refusedAt?: number | undefined;
  /** When the server first said that the key's first request is still running. */
  readonly busySince?: number | undefined;
  /** Set while only `reconcile` can settle the entry. */
  readonly checks?: Checks | undefined;
  /** Set while a PUT or DELETE in a lane waits for a late attempt: when that attempt can have ended. */
  readonly doubtEndedAt?: number | undefined;
}

export interface LastError {
  name: string;
  message: string;
  /** `undefined` if there was no response. */
  status: number | undefined;
  /** Epoch milliseconds, on the store's clock. Absent if 0.2.0 or earlier stored it. */
  at?: number;
}

export interface StoredForm {
  readonly boundary: string;
  readonly fields: readonly (readonly [name: string, value: string | StoredFile])[];
}

export interface StoredFile {
  readonly name: string;
  readonly type: string;
  readonly size: number;
}

export interface EntryIntent {
  readonly name: string;
  /** Set while the entry counts as a use of the intent, and has its key: when the intent was made. */
  readonly since?: number | undefined;
  /** Another use of the intent may have sent the write. */
  readonly shared?: boolean | undefined;
  /** In place of a key, this tells a keyless entry from any other that is added under the same name. */
  readonly nonce?: string | undefined;
}

interface Checks {
  /** When the last attempt in doubt can have ended. */
  readonly doubtEndedAt: number;
  readonly count: number;
  /** When a check that came late enough to settle the entry first failed to. */
  readonly failingSince?: number | undefined;
}

export interface StoredRequest {
  readonly record: EntryRecord;
  readonly body: NewEntry['body'];
}

/** An entry whose record has been read. All its times are on the store's clock. */
export interface Entry extends StoredRequest {
  readonly attempts: number;
  /** When it may first have reached the server, or `null` if it is known not to have been applied. */
  readonly doubtAt: number | null;
}

/** The earliest format that can hold the record. An earlier release would send it wrongly, and so parks it. */
function versionOf(record: EntryRecord | JsonObject): number {
  const { keyless, as, runAt, resumable, laterHeaders, bodyKind, blanks, intent } = record;
  // A `later` value in a `{+name}`.
  if (blanks && `${record.target}`.includes('%7B+later-')) return 4;
  const newInFormat3 = [
    keyless || membersOf(intent).nonce,
    as,
    runAt !== undefined,
    resumable,
    bodyKind === 'blob' || bodyKind === 'form',
    laterHeaders || (blanks && bodyKind === 'text'),
  ];
  if (newInFormat3.some(Boolean)) return 3;
  return blanks || intent ? 2 : 1;
}

/** `undefined` if the record is damaged, or of a version that this release does not know. */
export function readRecord({ record }: Pick<EntrySummary, 'record'>): EntryRecord | undefined {
  const read = membersOf(quietly(() => JSON.parse(record)));
  const isWhole =
    read.version === versionOf(read) &&
    [read.method, read.route, read.target].every((member) => typeof member === 'string') &&
    isObject(read.headers) &&
    /^(none|json|text|bytes|blob|form)$/.test(`${read.bodyKind}`) &&
    (!read.intent || !!stringOf(membersOf(read.intent).name)) &&
    (!!stringOf(read.key) || !needsKey(read as unknown as EntryRecord));
  if (!isWhole) return undefined;
  read.key ??= read.optionalKey;
  return read as unknown as EntryRecord;
}

/** A record that was read still has its stored `version` and `optionalKey`, so both are set again. */
export function writeRecord(record: EntryRecord): string {
  const [key, optionalKey] = needsKey(record) ? [record.key] : [undefined, record.key];
  return JSON.stringify({ ...record, version: versionOf(record), key, optionalKey });
}

/** Whether the record is damaged if it has no key. */
function needsKey({ method, keyless, resumable }: EntryRecord): boolean {
  return !isIdempotent(method) && !keyless && !resumable;
}

/** Whether the entry's intent is a lasting name, which stands in for the key that it lacks. */
export function hasLastingName({ intent }: EntryRecord): boolean {
  return !!intent?.nonce;
}

/** Says whether another use of the entry's intent may have sent the write. */
export function withSharing(record: EntryRecord, shared: boolean): EntryRecord {
  const { intent } = record;
  return !intent || !!intent.shared === shared ? record : { ...record, intent: { ...intent, shared } };
}

/** The record of an entry that must take its intent again before it is sent. */
export function withoutHold(record: EntryRecord): EntryRecord {
  return { ...record, intent: record.intent && { name: record.intent.name, nonce: record.intent.nonce } };
}
