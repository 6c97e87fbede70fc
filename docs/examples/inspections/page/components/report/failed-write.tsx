import { useAction } from '../../data/action.js';
import { discard, sendAgain } from '../../data/decisions.js';
import { links } from '../../data/route.js';
import type { Attention, Entry } from '../../data/rows.js';
import { useWorkspace } from '../../data/workspace.js';
import { ErrorMessage } from '../common/error-message.js';
import { Icon } from '../common/icon.js';

const NOUNS = { create: 'report', edit: 'edit', photo: 'photo' };

/** A write that the server rejected, or whose outcome is unknown. */
export function FailedWrite({ attention }: { attention: Exclude<Attention, { kind: 'conflict' }> }) {
  const { entry } = attention;
  const workspace = useWorkspace();
  const deciding = useAction((decide: typeof discard) => decide(workspace, entry));
  const noun = NOUNS[entry.meta.kind];

  return (
    <section className="notice" aria-labelledby="failure-title">
      <h3 id="failure-title">
        <Icon name="attention" /> This {noun}{' '}
        {entry.outcome === 'not-applied' ? 'was not' : 'may not have been'} saved
      </h3>
      <p>{explanationOf(entry)}</p>
      <div className="actions">
        {attention.kind === 'invalid' ? (
          <a className="button primary" href={links.edit(entry.meta.reportId)}>
            Correct it
          </a>
        ) : (
          <button type="button" className="button" onClick={() => deciding.mutate(sendAgain)}>
            Send again
          </button>
        )}
        <button type="button" className="button" onClick={() => deciding.mutate(discard)}>
          Discard {noun}
        </button>
      </div>
      <ErrorMessage error={deciding.error}>
        That did not work. You can still discard this {noun}.
      </ErrorMessage>
    </section>
  );
}

function explanationOf({ reason, problem }: Entry): string {
  if (reason === 'unreadable') return 'It can no longer be read from this device.';
  if (reason !== 'rejected' || !problem) return 'The server never confirmed it.';
  return problem.fieldErrors.map(({ detail }) => detail).join(' ') || `${problem.title}.`;
}
