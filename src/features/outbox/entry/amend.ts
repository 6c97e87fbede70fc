import { refuse } from '../../../base/checks.js';
import { namesIn, withoutNames } from '../../../http/request/query.js';
import type { Setup } from '../setup.js';
import type { EntryChanges } from '../types.js';
import { isSameBody } from './body.js';
import { compose } from './compose.js';
import { withBlanks } from './later.js';
import type { EntryRecord, StoredRequest } from './record.js';
import { asNewUpload } from './resumable.js';

export interface Amended extends StoredRequest {
  /** Its target or its body differs, so it is another write. */
  readonly isNewWrite: boolean;
  /** It is another write, or its headers differ. */
  readonly isNewRequest: boolean;
}

/**
 * Returns a stored request with a caller's changes. If its content stays the same, so does `body`.
 * @throws TypeError that names the option at fault.
 */
export async function amend(setup: Setup, request: StoredRequest, changes: EntryChanges): Promise<Amended> {
  const { record } = request;
  if (Object.keys(changes).length === 0) return { ...request, isNewWrite: false, isNewRequest: false };
  const hasContent = 'json' in changes || 'body' in changes || 'form' in changes;
  const resumable = record.resumable && asNewUpload(record.resumable);
  const fresh = await compose(
    setup,
    record.method,
    withoutQueryNames(record.target, namesIn(changes.query)),
    {
      ...changes,
      intent: record.intent?.name,
      resumable: hasContent ? resumable : undefined,
    },
  );
  if (hasContent && !fresh.body) refuse('body must not be null. To send nothing, pass an empty string.');

  const { target, queryNames = [], bodyKind, bodySize, form } = fresh.record;
  const isNewBody = hasContent && !(await isSameBody(fresh, request));
  const unsetsMore = queryNames.some((name) => !record.queryNames?.includes(name));
  const isNewWrite = isNewBody || unsetsMore || target !== record.target;
  const { 'content-type': freshType, ...given } = fresh.record.headers;
  const statesType = namesIn(changes.headers).some((name) => name.toLowerCase() === 'content-type');
  const isRetyped = statesType || (isNewBody && !keepsType(record, fresh.record, changes));
  const headers = { ...record.headers, ...given, ...(isRetyped && { 'content-type': freshType ?? null }) };
  const facts = (['timeout', 'meta', 'runAt'] as const).filter((name) => name in changes);
  const amended: EntryRecord = {
    ...record,
    ...Object.fromEntries(facts.map((name) => [name, fresh.record[name]])),
    ...(isNewBody && { bodyKind, bodySize, form }),
    ...(isNewWrite && { resumable }),
    ...(unsetsMore && { queryNames: [...(record.queryNames ?? []), ...queryNames] }),
    target,
    headers,
  };
  const body = isNewBody ? fresh.body : request.body;
  return {
    ...withBlanks({ record: amended, body }, { ...record.blanks, ...fresh.record.blanks }),
    isNewWrite,
    isNewRequest: isNewWrite || JSON.stringify(headers) !== JSON.stringify(record.headers),
  };
}

/** A form or a Blob has its own type. Other content of the same kind keeps the old one, such as a merge patch's. */
function keepsType(before: EntryRecord, after: EntryRecord, { body, form }: EntryChanges): boolean {
  const kindOf = ({ bodyKind }: EntryRecord): string => (bodyKind === 'blob' ? 'bytes' : bodyKind);
  const bringsType = typeof (body ?? form) === 'object' && 'content-type' in after.headers;
  return kindOf(before) === kindOf(after) && !bringsType;
}

function withoutQueryNames(target: string, names: string[]): string {
  if (names.length === 0) return target;
  const [path = '', search = ''] = target.split(/\?(.*)/s);
  return `${path}?${withoutNames(search, names)}`;
}
