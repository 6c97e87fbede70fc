// Every write goes into the outbox, online or not. Each function resolves once its write is stored.
import { later } from 'surefetch/outbox';
import type { SeenVersion, Workspace } from '../../lib/outbox.js';
import type { Fields, Report } from '../../lib/report.js';
import { changeLane, contentOf, discardAll, type FieldsEntry, withFields, writesFields } from './lane.js';

export async function createReport({ outbox }: Workspace, reportId: string, fields: Fields): Promise<void> {
  const content = contentOf({ kind: 'create', reportId, fields, inspectedAt: new Date().toISOString() });
  await outbox.add('POST', 'reports', { ...content, lane: reportId });
}

export async function addPhotos(
  { device, outbox }: Workspace,
  reportId: string,
  photos: Blob[],
): Promise<void> {
  for (const photo of photos) {
    const photoId = crypto.randomUUID();
    await device.keepPhoto(photoId, photo);
    await outbox.add('POST', 'reports/{reportId}/photos/{photoId}', {
      params: { reportId, photoId },
      body: photo,
      lane: reportId,
      meta: { kind: 'photo', reportId, photoId },
    });
  }
}

/** `seen` is the report as it was when the user began to edit, and `fields` are those that they changed. */
export function editReport(workspace: Workspace, seen: Report, fields: Partial<Fields>): Promise<void> {
  const { outbox } = workspace;
  const reportId = seen.id;

  return changeLane(workspace, reportId, async (lane) => {
    const unsent = lane.filter(writesFields);
    const [first, ...rest] = unsent;
    if (first && wasRejectedAsInvalid(first)) return correct(workspace, first, rest, fields);
    if (Object.keys(fields).length === 0) return;

    // Join the last write if possible. `update` returns false if that write may have reached the server.
    const last = unsent.at(-1);
    if (last && (await outbox.update(last.id, contentOf(withFields(last.meta, fields))))) return;

    await outbox.add('PATCH', 'reports/{reportId}', {
      ...contentOf({ kind: 'edit', reportId, fields }),
      params: { reportId },
      // The version is not known until the earlier writes are delivered. The outbox's `resolve` fills it in.
      headers: { 'if-match': later({ reportId, version: seen.version } satisfies SeenVersion) },
      lane: reportId,
    });
  });
}

function wasRejectedAsInvalid({ reason, outcome, lastError }: FieldsEntry): boolean {
  return reason === 'rejected' && outcome === 'not-applied' && lastError?.status === 422;
}

/** Gives the rejected write a new body. The edits behind it are folded in, or they would undo the correction. */
async function correct(
  workspace: Workspace,
  rejected: FieldsEntry,
  laterEdits: FieldsEntry[],
  correction: Partial<Fields>,
): Promise<void> {
  const changes = [...laterEdits.map(({ meta }) => meta.fields), correction];
  const corrected = changes.reduce(withFields, rejected.meta);

  // In this order, a tab that closes halfway loses nothing.
  await workspace.outbox.update(rejected.id, contentOf(corrected));
  await discardAll(workspace, laterEdits);
  await workspace.outbox.retry(rejected.id);
}
