import { links } from '../../data/route.js';
import type { Row } from '../../data/rows.js';
import { Heading } from '../common/heading.js';
import { Icon } from '../common/icon.js';
import { StatusBadge } from '../common/status-badge.js';
import { CONDITION_LABELS, formatTime } from '../common/words.js';
import { Conflict } from './conflict.js';
import { FailedWrite } from './failed-write.js';
import { ReportPhotos } from './report-photos.js';

export function ReportView({ row }: { row: Row }) {
  const { report, status, attention } = row;
  const isInConflict = attention?.kind === 'conflict';

  return (
    <article className="report">
      <div className="report-heading">
        <div>
          {/* A decision removes the button that had the focus. A new key moves the focus back here. */}
          <Heading key={attention?.entry.id}>{report.site}</Heading>
          <p className="muted">
            <StatusBadge status={status} /> Inspected {formatTime(report.inspectedAt)}
          </p>
        </div>
        {!isInConflict && (
          <a className="button" href={links.edit(report.id)}>
            <Icon name="edit" /> Edit
          </a>
        )}
      </div>

      {attention && attention.kind !== 'conflict' && <FailedWrite attention={attention} />}
      {isInConflict ? (
        <Conflict row={row} parked={attention.entry} theirs={attention.theirs} />
      ) : (
        <dl className="card facts">
          <dt>Condition</dt>
          <dd className={`condition ${report.condition}`}>{CONDITION_LABELS[report.condition]}</dd>
          <dt>Notes</dt>
          <dd>{report.notes || 'No notes'}</dd>
        </dl>
      )}
      <ReportPhotos row={row} />
    </article>
  );
}
