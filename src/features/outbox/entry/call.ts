import type { Signal } from '../../../base/limits.js';
import type { Call } from '../../../core/call/call.js';
import { createCall } from '../../../core/call/create-call.js';
import { applyOptions } from '../../../core/options/settings.js';
import { unsetting } from '../../../http/request/query.js';
import { isIdempotent } from '../../../policy/methods.js';
import { scopeOf } from '../../intents/owner.js';
import { retentionOf } from '../../keys/options.js';
import type { CallOptions, ClientSettings } from '../../options.js';
import { type Reconciler, reconcilerOf } from '../../writes/reconciler.js';
import type { Setup } from '../setup.js';
import { payloadOf } from './body.js';
import type { EntryRecord, StoredRequest } from './record.js';

/** For how long a key can be relied on. A client with no keys still sends an entry's key, but only once. */
export function keyRetentionOf({ settings }: Setup): number {
  return settings.idempotency.declared ? retentionOf(settings) : 0;
}

/** An upload is never checked. It asks the server how far it got. */
export function reconcilerOfEntry(
  { settings }: Setup,
  { method, resumable }: EntryRecord,
): Reconciler | undefined {
  return resumable ? undefined : reconcilerOf({ method, settings });
}

/** Whether the entry can be repeated with no key. An upload resumes, unless another entry began it. */
export function isIdempotentEntry(setup: Setup, record: EntryRecord): boolean {
  if (record.resumable) return !record.intent?.shared;
  return isIdempotent(record.method) && !record.keyless && !reconcilerOfEntry(setup, record);
}

/** The entry's own options, apart from its body. They override the client's. */
export function optionsOf({ settings }: Setup, owner: string, record: EntryRecord): CallOptions {
  const timeout = record.timeout === null ? Infinity : record.timeout;
  return {
    headers: record.headers as CallOptions['headers'],
    query: record.queryNames && unsetting(record.queryNames),
    scope: scopeOf(owner),
    context: record.context as CallOptions['context'],
    timeout,
    // The client's deadline was chosen for its own timeout, and must not shorten the entry's.
    deadline: timeout && settings.deadline + timeout,
  };
}

/**
 * The call that an entry stands for, with no key yet.
 * @throws TypeError if the request has been damaged since it was added.
 */
export function callOf(
  setup: Setup,
  { owner, id }: { readonly owner: string; readonly id?: string },
  request: StoredRequest,
  signal?: Signal,
): Call<ClientSettings> {
  const { method, route, target, as, intent } = request.record;
  const options = { ...optionsOf(setup, owner, request.record), as, body: payloadOf(request) };
  const settings = applyOptions(setup.settings, options);
  settings.intent = intent?.name;
  if (id !== undefined) settings.entryId = id;
  const { when } = settings.retry;
  settings.retry = { ...settings.retry, notApplied: true };
  // Any 2xx is then a delivery, so a truncated body is not worth another request.
  if (as === 'text') settings.retry.when = (error) => (error.outcome === 'applied' ? false : when?.(error));
  if (!settings.idempotency.declared)
    settings.idempotency = { ...settings.idempotency, declared: true, retention: 0, reserve: undefined };
  if (signal) settings.signal = [...settings.signal, signal];
  return {
    ...createCall(settings, method, route, target),
    idempotent: isIdempotentEntry(setup, request.record),
  };
}
