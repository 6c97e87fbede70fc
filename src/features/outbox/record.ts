import type { Bytes } from '../../base/bytes.js';
import type { Outcome } from '../../base/errors.js';
import { isObject, type JsonObject, membersOf, stringOf } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import { isIdempotent } from '../../policy/methods.js';
import type { EntrySummary } from '../../stores/store.js';
import type { Blanks } from './later.js';
import type { LastError, StoredProblem } from './types.js';

/** What the outbox stores of an entry, as JSON, beside its body. */
export interface EntryRecord {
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
  /** The `later` values that have yet to be filled in. */
  readonly blanks?: Blanks | undefined;
  /** A digest of the request as it was with its `later` values, by which it is known if it is added again. */
  readonly template?: string | undefined;
  readonly intent?: EntryIntent | undefined;

  /** A PUT or DELETE may have none, and stores its own as `optionalKey`: 0.1.1 parks one that has a `key`. */
  readonly key?: string | undefined;
  /** How the key is sent. Where it is absent, the client's way is taken for it. */
  readonly keyPlace?: string | undefined;
  /** A browser may have been refused only its hidden copy, so the key is kept. When that was first used. */
  readonly refusedAt?: number | undefined;
  /** A success was seen, but the entry could not be handed over. */
  readonly applied?: boolean | undefined;
  /** The attempts that it had had when it was last revived. `maxAttempts` counts from there. */
  readonly attemptsBefore?: number | undefined;
  readonly problem?: StoredProblem | undefined;
  readonly lastError?: LastError | undefined;
}

export interface EntryIntent {
  readonly name: string;
  /** Set while the entry counts as a use of the intent, and has its key: when the intent was made. */
  readonly since?: number | undefined;
  /** Another use may have sent the key. */
  readonly shared?: boolean | undefined;
}

export interface StoredRequest {
  readonly record: EntryRecord;
  readonly body: Bytes | null;
}

/** The earliest format that can hold the record. A reader of format 1 would send these two kinds wrongly. */
function versionOf({ blanks, intent }: EntryRecord | JsonObject): number {
  return blanks || intent ? 2 : 1;
}

/** `undefined` if the record is damaged, or of a version that this release does not know. */
export function readRecord({ record }: Pick<EntrySummary, 'record'>): EntryRecord | undefined {
  const read = membersOf(quietly(() => JSON.parse(record)));
  const whole =
    read.version === versionOf(read) &&
    [read.method, read.route, read.target].every(isString) &&
    isObject(read.headers) &&
    /^(none|json|text|bytes)$/.test(`${read.bodyKind}`) &&
    (!read.intent || !!stringOf(membersOf(read.intent).name)) &&
    (!!stringOf(read.key) || read.method === 'PUT' || read.method === 'DELETE');
  if (!whole) return undefined;
  read.key ??= read.optionalKey;
  return read as unknown as EntryRecord;
}

const isString = (value: unknown): boolean => typeof value === 'string';

/** A record that was read still has its stored `version` and `optionalKey`, so both are set afresh. */
export function writeRecord(record: EntryRecord): string {
  const [key, optionalKey] = needsKey(record) ? [record.key] : [undefined, record.key];
  return JSON.stringify({ ...record, version: versionOf(record), key, optionalKey });
}

/** Whether only its key makes the request safe to repeat. */
export function needsKey({ method }: EntryRecord): boolean {
  return !isIdempotent(method);
}

export function hasWholeBody({ record, body }: StoredRequest): boolean {
  return body?.length === record.bodySize;
}

let decoder: TextDecoder | undefined;

export function bodyOf({ record, body }: StoredRequest): string | Bytes | undefined {
  if (!body) return undefined;
  // A body goes out as it came in, a leading byte order mark too.
  decoder ??= new TextDecoder('utf-8', { ignoreBOM: true });
  return record.bodyKind === 'bytes' ? body : decoder.decode(body);
}

export function isSameBody(a: Bytes | null, b: Bytes | null): boolean {
  return a?.length === b?.length && (a ?? []).every((byte, index) => byte === b?.[index]);
}

/** Whether both would be one write. `meta`, `context`, `timeout` and the lane are no part of that. */
export function isSameRequest(a: StoredRequest, b: StoredRequest): boolean {
  const headOf = ({ method, target, template, headers, intent }: EntryRecord): string =>
    JSON.stringify([method, template ?? target, Object.entries(headers).sort(), intent?.name]);
  return headOf(a.record) === headOf(b.record) && (!!a.record.template || isSameBody(a.body, b.body));
}

/** Whether the key may have reached the server in another place than `keyPlace`. */
export function isKeyMoved(doubtAt: number | null, record: EntryRecord, keyPlace: string): boolean {
  return doubtAt !== null && (record.keyPlace ?? keyPlace) !== keyPlace;
}

export function outcomeOfEntry(doubtAt: number | null, record: EntryRecord | undefined): Outcome {
  if (record?.applied) return 'applied';
  // One with a blank has never left, whatever a claim that was cut short recorded.
  if (record?.blanks) return 'not-applied';
  return doubtAt === null && record && !record.intent?.shared ? 'not-applied' : 'unknown';
}
