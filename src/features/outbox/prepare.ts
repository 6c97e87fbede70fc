import type { IntentError } from '../../base/errors.js';
import { Failure } from '../../base/failure.js';
import { createLimits, within } from '../../base/limits.js';
import { quietly } from '../../base/quietly.js';
import { callOf } from './call.js';
import type { Context } from './context.js';
import { holdsIntent, reviewIntent, takeIntent } from './intent.js';
import { fillJson, fillTarget } from './later.js';
import type { Lease } from './lease.js';
import { bodyOf, needsKey, type StoredRequest } from './record.js';
import type { Progress, Result } from './result.js';

/** Whether `prepare` has nothing to do, as for most entries. */
export function isReady(context: Context, progress: Progress): boolean {
  return !progress.record.blanks && !progress.record.intent && !movesKey(context, progress);
}

/** An entry that cannot have arrived follows the client to a new place for its key. */
function movesKey({ keyPlace }: Context, { record, doubtAt }: Progress): boolean {
  return record.keyPlace !== keyPlace && doubtAt === null && needsKey(record);
}

/**
 * Takes the steps that an entry may need before it is sent, and stores what they change. It gives the entry
 * as it now stands, or the result of a claim that ends here.
 */
export async function prepare(context: Context, lease: Lease, given: Progress): Promise<Progress | Result> {
  let progress = given;
  if (progress.record.blanks) {
    const filled = await fill(context, lease, progress);
    if ('disposition' in filled) return filled;
    progress = filled;
  }
  if (progress.record.intent) {
    const joined = await joinIntent(context, lease, progress);
    if ('disposition' in joined) return joined;
    progress = joined;
  }
  if (movesKey(context, progress))
    progress = { ...progress, record: { ...progress.record, keyPlace: context.keyPlace } };
  if (progress.record !== given.record) {
    const body = progress.body === given.body ? null : progress.body;
    await lease.rewrite({ record: progress.record, body }, progress.doubtAt);
  }
  return progress;
}

/** Asks `resolve` for each `later` value. */
async function fill(context: Context, lease: Lease, progress: Progress): Promise<Progress | Result> {
  const { resolve, settings } = context;
  const { scope, entry } = lease.claimed;
  const event = { id: entry.id, meta: progress.record.meta, scope };
  const limits = createLimits([lease.signal], 'deadline', settings.deadline);
  const values = new Map<string, unknown>();
  try {
    for (const [marker, ref] of Object.entries(progress.record.blanks ?? {})) {
      const value = await within(limits, Promise.resolve(resolve?.(JSON.parse(ref), event)));
      if (value === undefined) return { ...progress, disposition: 'unresolved' };
      values.set(marker, value);
    }
  } catch (thrown) {
    if (lease.isHalted) return { ...progress, disposition: 'pending', isHeld: true };
    context.report(thrown instanceof Failure ? new Error(`resolve ${thrown.message}.`) : thrown);
    return { ...progress, disposition: 'pending', failedIn: 'resolve' };
  }
  try {
    return { ...progress, ...withValues(context, progress, values) };
  } catch (cause) {
    const message = `resolve gave a value that cannot stand in the path, query or json of entry "${entry.id}".`;
    context.report(new TypeError(message, { cause }));
    return { ...progress, disposition: 'unresolved' };
  }
}

/** @throws TypeError if a value cannot stand where it has to. */
function withValues(
  { settings }: Context,
  request: StoredRequest,
  values: Map<string, unknown>,
): StoredRequest {
  let { target } = request.record;
  let text = request.record.bodyKind === 'json' ? (bodyOf(request) as string) : undefined;
  for (const [marker, value] of values) {
    target = fillTarget(target, marker, value);
    text &&= fillJson(text, marker, () => settings.stringifyJson(value));
  }
  const body = text === undefined ? request.body : new TextEncoder().encode(text);
  return { record: { ...request.record, target, bodySize: body?.length, blanks: undefined }, body };
}

/** Takes the intent's key unless the entry has it, and learns what its other uses have done. */
async function joinIntent(context: Context, lease: Lease, progress: Progress): Promise<Progress | Result> {
  const { owner, scope, storeAt } = lease.claimed;
  let { record, doubtAt } = progress;
  if (holdsIntent(record)) record = await reviewIntent(context, owner, record);
  if (!holdsIntent(record)) {
    const call = quietly(() => callOf(context.settings, scope, progress));
    if (!call) return { ...progress, disposition: 'unreadable' };
    const taken = await takeIntent(context, owner, record, call);
    if ('error' in taken) {
      const { error } = taken;
      if ((error as IntentError).reason === 'conflict')
        return { ...progress, disposition: 'rejected', error };
      // The intent's key is this write's, so the entry is in as much doubt as the intent.
      const expired = { ...record, key: error.idempotencyKey, applied: error.outcome === 'applied' };
      return { ...progress, record: expired, doubtAt: doubtAt ?? storeAt, disposition: 'expired', error };
    }
    ({ record } = taken);
  }
  const { shared, since = 0 } = record.intent ?? {};
  if (shared) doubtAt = Math.min(doubtAt ?? Infinity, lease.toStoreTime(since));
  return { ...progress, record, doubtAt };
}
