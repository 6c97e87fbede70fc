import type { Status } from '../../data/rows.js';
import { Icon } from './icon.js';

const LABELS: Record<Status, string> = { saved: 'Saved', waiting: 'Waiting', attention: 'Needs attention' };

export function StatusBadge({ status }: { status: Status }) {
  return (
    <span className={`badge ${status}`}>
      <Icon name={status} />
      {LABELS[status]}
    </span>
  );
}
