// A row is the server's newest copy of a report, with the writes that are still in the outbox laid over it.
import type { EntryInfo, StoredProblem } from 'surefetch/outbox';
import type { Write } from '../../lib/outbox.js';
import { newerOf, type Report } from '../../lib/report.js';

export type Entry = EntryInfo<Write> & { problem?: StoredProblem | undefined };

/** Why a report needs its user. `entry` is the one that is parked. */
export type Attention =
  | { kind: 'conflict'; entry: Entry; theirs: Report }
  | { kind: 'invalid'; entry: Entry; fieldErrors: StoredProblem['fieldErrors'] }
  | { kind: 'failed'; entry: Entry };

export type Status = 'saved' | 'waiting' | 'attention';

export interface Row {
  /** As the user has left it. */
  report: Report;
  /** Its writes that the server does not have yet, in order. */
  entries: Entry[];
  status: Status;
  attention: Attention | undefined;
}

/** The newest inspection comes first. */
export function buildRows(savedReports: Report[], entries: Entry[]): Row[] {
  const savedById = new Map(savedReports.map((report) => [report.id, report]));
  const reportIds = new Set([...savedById.keys(), ...entries.map(({ meta }) => meta.reportId)]);

  return [...reportIds]
    .flatMap((id) => {
      const lane = entries.filter(({ meta }) => meta.reportId === id);
      return buildRow(savedById.get(id), lane) ?? [];
    })
    .sort((a, b) => b.report.inspectedAt.localeCompare(a.report.inspectedAt));
}

function buildRow(saved: Report | undefined, entries: Entry[]): Row | undefined {
  const parked = entries.find(({ state }) => state === 'parked');
  const attention = parked && attentionFor(parked, saved);
  const base = attention?.kind === 'conflict' ? attention.theirs : saved;
  const report = entries.map(({ meta }) => meta).reduce(applyWrite, base);
  if (!report) return undefined;

  if (attention) return { report, entries, status: 'attention', attention };
  return { report, entries, status: entries.length > 0 ? 'waiting' : 'saved', attention };
}

function applyWrite(report: Report | undefined, write: Write): Report | undefined {
  switch (write.kind) {
    case 'create':
      return {
        id: write.reportId,
        inspectedAt: write.inspectedAt,
        version: 0,
        photoIds: [],
        ...write.fields,
      };
    case 'edit':
      return report && { ...report, ...write.fields };
    case 'photo':
      return report && { ...report, photoIds: [...new Set([...report.photoIds, write.photoId])] };
  }
}

function attentionFor(entry: Entry, saved: Report | undefined): Attention {
  const { outcome, problem } = entry;
  // The outcome comes first: a rejection may follow an attempt that went through.
  if (outcome !== 'not-applied' || !problem) return { kind: 'failed', entry };
  if (problem.status === 412) {
    return { kind: 'conflict', entry, theirs: newerOf(saved, problem.extensions.current as Report) };
  }
  if (problem.fieldErrors.length > 0) return { kind: 'invalid', entry, fieldErrors: problem.fieldErrors };
  return { kind: 'failed', entry };
}
