import * as is from '../../base/checks.js';
import { randomId } from '../../base/ids.js';
import { withoutQuery } from '../../http/request/url.js';
import { keyTimeLeftMs } from '../../policy/key-age.js';
import type { EntryChange, StoredEntry } from '../../stores/store.js';
import { retentionOf } from '../keys/options.js';
import { blanksIn, compose } from './compose.js';
import type { Context } from './context.js';
import { forgetIntent, leaveIntent, UNSENT } from './intent.js';
import {
  bodyOf,
  type EntryRecord,
  hasWholeBody,
  isKeyMoved,
  isSameBody,
  needsKey,
  outcomeOfEntry,
  readRecord,
  type StoredRequest,
  writeRecord,
} from './record.js';
import { planRevival } from './rules.js';
import type { ReviveOptions } from './types.js';

const RULES: Record<keyof ReviveOptions, is.Rule> = { json: is.anything, body: is.anything, force: is.flag };

/** Makes a parked entry pending again, in its old place in its lane. Losing a race means looking again. */
export async function revive(
  context: Context,
  owner: string,
  id: string,
  given: ReviveOptions,
): Promise<void> {
  const options = is.checkAll('', given, RULES);
  for (;;) {
    const entry = await context.entries.get(owner, id);
    if (!entry?.reason) throw cannotRetry(id, entry ? 'it is not parked' : 'there is no such entry');
    if (await context.entries.update(owner, id, entry.token, await revived(context, owner, entry, options)))
      return;
  }
}

function cannotRetry(id: string, why: string): Error {
  return new Error(`Outbox entry "${id}" cannot be retried: ${why}.`);
}

async function revived(
  context: Context,
  owner: string,
  entry: StoredEntry,
  { force = false, ...content }: ReviveOptions,
): Promise<EntryChange> {
  const read = readRecord(entry);
  if (!read) throw cannotRetry(entry.id, 'it is damaged, or needs a later release of surefetch');
  // A release that could not read the entry has parked it without telling its intent.
  const stored = entry.doubtAt === null ? await leaveIntent(context, owner, read, UNSENT) : read;
  const isRevised = Object.keys(content).length > 0;
  const request = isRevised
    ? await withContent(context, stored, content)
    : { record: stored, body: entry.body };
  if (!hasWholeBody(request)) throw cannotRetry(entry.id, 'its body is damaged');

  const outcome = outcomeOfEntry(entry.doubtAt, stored);
  const plan = planRevival({
    outcome,
    keyed: needsKey(stored),
    keyExpired: await hasKeyExpired(context, entry, stored),
    keepsKey: stored.refusedAt !== undefined,
    newBody: !isSameBody(request.body, entry.body),
    force,
  });
  if (!plan) {
    const state = outcome === 'applied' ? 'was applied' : 'may have been applied';
    const risk = needsKey(stored) ? 'a new key could apply it twice' : 'this would write over it';
    const advice = 'Check with the server, then discard it or pass force: true';
    throw cannotRetry(entry.id, `it ${state}, and ${risk}. ${advice}`);
  }

  let { record } = request;
  if (force && record.intent) record = await forgetIntent(context, owner, record);
  if (plan === 'new-key')
    record = { ...record, key: record.key && randomId(), applied: undefined, refusedAt: undefined };
  return {
    record: writeRecord({ ...record, attemptsBefore: entry.attempts }),
    body: (isRevised && request.body) || undefined,
    token: randomId(),
    reason: null,
    attempts: entry.attempts,
    // Doubt belongs to a key. That of a PUT or DELETE is about the resource, and stays.
    doubtAt: plan === 'new-key' && needsKey(record) ? null : entry.doubtAt,
    delayMs: 0,
  };
}

async function hasKeyExpired(
  context: Context,
  { doubtAt }: StoredEntry,
  record: EntryRecord,
): Promise<boolean> {
  if (doubtAt === null) return false;
  const age = { method: record.method, firstUsedAt: doubtAt, retentionMs: retentionOf(context.settings) };
  return (
    isKeyMoved(doubtAt, record, context.keyPlace) || keyTimeLeftMs(age, await context.entries.now()) <= 0
  );
}

async function withContent(
  { settings }: Context,
  record: EntryRecord,
  content: Omit<ReviveOptions, 'force'>,
): Promise<StoredRequest> {
  const fresh = await compose(settings, record.method, withoutQuery(record.target), content);
  const { bodyKind, bodySize } = fresh.record;
  if (!fresh.body) is.refuse('body must not be null. To send nothing, pass an empty string.');
  // A form or a Blob brings a type. Other content keeps that of the same kind before it, such as a merge patch's.
  const bringsType = typeof content.body === 'object' && 'content-type' in fresh.record.headers;
  const { 'content-type': _type, ...untyped } = record.headers;
  const headers =
    bodyKind === record.bodyKind && !bringsType ? record.headers : { ...untyped, ...fresh.record.headers };
  const text = bodyKind === 'json' ? (bodyOf(fresh) as string) : '';
  const blanks = blanksIn(record.target, text, { ...record.blanks, ...fresh.record.blanks });
  return { record: { ...record, headers, bodyKind, bodySize, ...blanks }, body: fresh.body };
}
