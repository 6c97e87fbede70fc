import type { Fields, Report } from '../../../lib/report.js';
import { useAction } from '../../data/action.js';
import { keepMine, keepTheirs } from '../../data/decisions.js';
import type { Entry, Row } from '../../data/rows.js';
import { useWorkspace } from '../../data/workspace.js';
import { ErrorMessage } from '../common/error-message.js';
import { Icon } from '../common/icon.js';
import { CONDITION_LABELS, FIELD_LABELS, FIELD_NAMES } from '../common/words.js';

export function Conflict({ row, parked, theirs }: { row: Row; parked: Entry; theirs: Report }) {
  const workspace = useWorkspace();
  const keeping = useAction((choice: 'mine' | 'theirs') =>
    choice === 'mine' ? keepMine(workspace, parked, theirs) : keepTheirs(workspace, parked, theirs, row),
  );

  return (
    <section className="notice" aria-labelledby="conflict-title">
      <h3 id="conflict-title">
        <Icon name="attention" /> This report was changed on another device
      </h3>
      <p>Your edit has not been saved. Compare the two versions, and keep one.</p>
      <div className="versions">
        <Version whose="mine" fields={row.report} other={theirs} onKeep={() => keeping.mutate('mine')} />
        <Version whose="theirs" fields={theirs} other={row.report} onKeep={() => keeping.mutate('theirs')} />
      </div>
      <ErrorMessage error={keeping.error}>Your choice could not be stored on this device.</ErrorMessage>
    </section>
  );
}

interface VersionProps {
  whose: 'mine' | 'theirs';
  fields: Fields;
  other: Fields;
  onKeep(): void;
}

function Version({ whose, fields, other, onKeep }: VersionProps) {
  const title = whose === 'mine' ? 'Your version' : 'Their version';
  const texts = {
    ...fields,
    condition: CONDITION_LABELS[fields.condition],
    notes: fields.notes || 'No notes',
  };

  return (
    <section className="card version" aria-label={title}>
      <h4>{title}</h4>
      <dl className="facts">
        {FIELD_NAMES.map((name) => (
          <div key={name}>
            <dt>{FIELD_LABELS[name]}</dt>
            <dd>{fields[name] === other[name] ? texts[name] : <mark>{texts[name]}</mark>}</dd>
          </div>
        ))}
      </dl>
      <button type="button" className="button" onClick={onKeep}>
        Keep {whose}
      </button>
    </section>
  );
}
