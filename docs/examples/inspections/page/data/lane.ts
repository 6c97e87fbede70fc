// Each report has a lane in the outbox, so its writes are sent in order, one at a time.
import type { EntryChanges } from 'surefetch/outbox';
import type { Workspace, Write } from '../../lib/outbox.js';
import type { Fields } from '../../lib/report.js';
import type { Entry } from './rows.js';

export type FieldsWrite = Exclude<Write, { kind: 'photo' }>;

export type FieldsEntry = Entry & { meta: FieldsWrite };

export const writesFields = (entry: Entry): entry is FieldsEntry => entry.meta.kind !== 'photo';

/** Reads a report's entries and changes them. The lock keeps two tabs from doing that at once. */
export async function changeLane(
  { outbox }: Workspace,
  reportId: string,
  change: (lane: Entry[]) => Promise<void>,
): Promise<void> {
  await navigator.locks.request(`lane:${reportId}`, async () => {
    const entries = await outbox.list();
    await change(entries.filter(({ lane }) => lane === reportId));
  });
}

/** An entry's body and its `meta` say the same thing, so they are always set together. */
export function contentOf(write: FieldsWrite): EntryChanges<Write> {
  if (write.kind === 'edit') return { json: write.fields, meta: write };
  return { json: { id: write.reportId, inspectedAt: write.inspectedAt, ...write.fields }, meta: write };
}

export function withFields<Kind extends FieldsWrite>(write: Kind, fields: Partial<Fields>): Kind {
  return { ...write, fields: { ...write.fields, ...fields } };
}

/** The last goes first. Discarding the front of a lane would let the next entry be sent. */
export async function discardAll({ outbox }: Workspace, entries: Entry[]): Promise<void> {
  for (const entry of entries.toReversed()) await outbox.discard(entry.id);
}
