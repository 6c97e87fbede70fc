import { useState } from 'react';
import type { Fields } from '../../../lib/report.js';
import { useRows } from '../../data/queries.js';
import { links } from '../../data/route.js';
import type { Row } from '../../data/rows.js';
import { useWorkspace } from '../../data/workspace.js';
import { createReport, editReport } from '../../data/writes.js';
import { FIELD_NAMES } from '../common/words.js';
import { ReportForm } from './report-form.js';

export function NewReport() {
  const workspace = useWorkspace();
  const [reportId] = useState(() => crypto.randomUUID());
  // If the report was stored but a photo was not, the form stays open. Saving again is then an edit.
  const stored = useRows().data?.find(({ report }) => report.id === reportId)?.report;

  return (
    <ReportForm
      title="New report"
      reportId={reportId}
      initial={{ site: '', condition: 'good', notes: '' }}
      cancelLink={links.list}
      save={(fields) =>
        stored
          ? editReport(workspace, stored, changesBetween(stored, fields))
          : createReport(workspace, reportId, fields)
      }
    />
  );
}

export function EditReport({ row }: { row: Row }) {
  const workspace = useWorkspace();
  // A newer version may arrive while the form is open. The edit must build on the one that the user saw.
  const [seen] = useState(row.report);

  return (
    <ReportForm
      title="Edit report"
      reportId={seen.id}
      initial={seen}
      fieldErrors={row.attention?.kind === 'invalid' ? row.attention.fieldErrors : []}
      cancelLink={links.report(seen.id)}
      save={(fields) => editReport(workspace, seen, changesBetween(seen, fields))}
    />
  );
}

function changesBetween(before: Fields, after: Fields): Partial<Fields> {
  const changed = FIELD_NAMES.filter((name) => before[name] !== after[name]);
  return Object.fromEntries(changed.map((name) => [name, after[name]]));
}
