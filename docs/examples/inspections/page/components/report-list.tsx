import { useEffect, useRef } from 'react';
import { NetworkError } from 'surefetch/lite';
import { useDownload } from '../data/queries.js';
import { reload } from '../data/query-client.js';
import { links, type Route } from '../data/route.js';
import type { Row } from '../data/rows.js';
import { useWorkspace } from '../data/workspace.js';
import { ErrorMessage } from './common/error-message.js';
import { Icon } from './common/icon.js';
import { StatusBadge } from './common/status-badge.js';
import { CONDITION_LABELS, countOf, formatDay } from './common/words.js';

export function ReportList({ rows, route }: { rows: Row[]; route: Route }) {
  const { account } = useWorkspace();
  const download = useDownload();

  // On a phone the list is a screen of its own, so it takes the focus when the user returns to it.
  const title = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    if (route.screen === 'list') title.current?.focus();
  }, [route.screen]);

  return (
    <section className="list-pane" aria-labelledby="list-title">
      <div className="list-heading">
        <div>
          <h2 id="list-title" className="title" tabIndex={-1} ref={title}>
            Reports
          </h2>
          <p className="muted" role="status">
            {summaryOf(rows, download.isSuccess)}
          </p>
          {/* The banner already says when there is no network. */}
          {!(download.error instanceof NetworkError) && (
            <ErrorMessage error={download.error}>Refreshing failed.</ErrorMessage>
          )}
        </div>
        <button
          type="button"
          className="button quiet"
          aria-label="Refresh"
          data-busy={download.isFetching}
          onClick={() => reload([account])}
        >
          <Icon name="refresh" />
        </button>
        <a className="button primary new-report" href={links.newReport}>
          <Icon name="add" /> New report
        </a>
      </div>

      <ul className="rows">
        {rows.map(({ report, status }) => (
          <li key={report.id}>
            <a href={links.report(report.id)} aria-current={report.id === route.reportId}>
              <strong>{report.site}</strong>
              <StatusBadge status={status} />
              <span className="notes">{report.notes || 'No notes'}</span>
              <small className="muted">
                {CONDITION_LABELS[report.condition]} · {formatDay(report.inspectedAt)}
                {report.photoIds.length > 0 && ` · ${countOf(report.photoIds.length, 'photo')}`}
              </small>
            </a>
          </li>
        ))}
      </ul>
    </section>
  );
}

function summaryOf(rows: Row[], isDownloaded: boolean): string {
  if (rows.length === 0) return isDownloaded ? 'No reports yet' : 'None on this device yet';
  const waiting = rows.filter(({ status }) => status === 'waiting').length;
  const needingAttention = rows.filter(({ status }) => status === 'attention').length;
  const parts = [
    waiting > 0 && `${waiting} waiting`,
    needingAttention > 0 && `${needingAttention} to review`,
  ];
  return parts.filter(Boolean).join(', ') || 'All changes saved';
}
