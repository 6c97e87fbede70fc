import * as is from '../../base/checks.js';
import { randomId } from '../../base/ids.js';
import { withoutQuery } from '../../http/request/url.js';
import { keyTimeLeftMs } from '../../policy/key-age.js';
import { retentionOf } from '../keys/options.js';
import { compose } from './compose.js';
import type { Context } from './context.js';
import {
  type EntryRecord,
  hasWholeBody,
  isKeyMoved,
  needsKey,
  outcomeOfEntry,
  readRecord,
  writeRecord,
} from './record.js';
import { planRevival } from './rules.js';
import type { ReviveOptions } from './types.js';

/** Makes a parked entry pending again, in its old place in its lane. */
export async function revive(context: Context, id: string, options: ReviveOptions): Promise<void> {
  const { entries, owner, settings, keyPlace } = context;
  const { json, force = false } = is.checkAll('', options, { json: is.anything, force: is.flag });
  const fail = (why: string): Error => new Error(`Outbox entry "${id}" cannot be retried: ${why}.`);

  const entry = await entries.get(owner, id);
  if (!entry?.reason) throw fail(entry ? 'it is not parked' : 'there is no such entry');
  const record = readRecord(entry);
  if (!record) throw fail('it is damaged, or needs a later release of surefetch');
  if (json === undefined && !hasWholeBody(entry, record)) throw fail('its body is damaged');

  const outcome = outcomeOfEntry(entry, record);
  const age = { method: record.method, retentionMs: retentionOf(settings) };
  const keyExpired =
    isKeyMoved(entry, record, keyPlace) ||
    (entry.doubtAt !== null &&
      keyTimeLeftMs({ ...age, firstUsedAt: entry.doubtAt }, await entries.now()) <= 0);
  const revised = json === undefined ? { record } : withJson(context, record, json);
  const newBody = 'body' in revised && !isSameBytes(revised.body, entry.body);
  const keepsKey = record.refusedAt !== undefined;
  const plan = planRevival({ outcome, keyed: needsKey(record), keyExpired, keepsKey, newBody, force });
  if (!plan) {
    const state = outcome === 'applied' ? 'was applied' : 'may have been applied';
    const risk = needsKey(record) ? 'a new key could apply it twice' : 'this would write over it';
    throw fail(`it ${state}, and ${risk}. Check with the server, then discard it or pass force: true`);
  }

  const rekeyed = plan === 'new-key' && {
    key: record.key && randomId(),
    applied: undefined,
    refusedAt: undefined,
  };
  const change = {
    ...revised,
    record: writeRecord({ ...revised.record, ...rekeyed }),
    token: randomId(),
    reason: null,
    delayMs: 0,
  };
  // Doubt belongs to a key. That of a PUT or DELETE is about the resource, and stays.
  const doubtAt = plan === 'new-key' && needsKey(record) ? null : entry.doubtAt;
  const history = { attempts: entry.attempts, doubtAt };
  if (!(await entries.update(owner, id, entry.token, { ...change, ...history }))) {
    throw fail('somebody else has just changed it');
  }
}

function withJson(
  { settings }: Context,
  record: EntryRecord,
  json: unknown,
): { record: EntryRecord; body: Uint8Array<ArrayBuffer> } {
  const fresh = compose(settings, record.method, withoutQuery(record.target), { json });
  // A JSON body keeps its own type, such as a merge patch's.
  const headers =
    record.bodyKind === 'json' ? record.headers : { ...record.headers, ...fresh.record.headers };
  const { bodyKind, bodySize } = fresh.record;
  return { record: { ...record, headers, bodyKind, bodySize }, body: fresh.body as Uint8Array<ArrayBuffer> };
}

function isSameBytes(a: Uint8Array, b: Uint8Array | null): boolean {
  return a.length === b?.length && a.every((byte, index) => byte === b[index]);
}
