import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import type { Row } from '../data/rows.js';
import { signOut } from '../data/session.js';
import { useWorkspace } from '../data/workspace.js';
import { Dialog } from './common/dialog.js';
import { ErrorMessage } from './common/error-message.js';
import { Icon } from './common/icon.js';
import { countOf } from './common/words.js';
import { FaultsButton } from './faults.js';

export function Header({ rows }: { rows: Row[] }) {
  const workspace = useWorkspace();
  const signingOut = useMutation({ mutationFn: () => signOut(workspace) });
  const [isConfirming, setIsConfirming] = useState(false);
  const unsentCount = rows.filter(({ status }) => status !== 'saved').length;

  return (
    <header className="header">
      <img src="/icon.svg" alt="" width="32" height="32" />
      <h1>
        Inspections <small className="muted">{workspace.account}</small>
      </h1>
      <FaultsButton />
      <button
        type="button"
        className="button quiet"
        onClick={() => (unsentCount > 0 ? setIsConfirming(true) : signingOut.mutate())}
      >
        <Icon name="signOut" /> <span className="wide-only">Sign out</span>
      </button>
      <ErrorMessage error={signingOut.error}>Signing out failed. Try again.</ErrorMessage>

      {isConfirming && (
        <Dialog title="Sign out with unsent changes?" onClose={() => setIsConfirming(false)}>
          <p>
            Changes to {countOf(unsentCount, 'report')} have not been sent. They stay on this device until{' '}
            {workspace.account} signs in again.
          </p>
          <div className="actions">
            <button type="button" className="button primary" onClick={() => signingOut.mutate()}>
              Sign out anyway
            </button>
          </div>
        </Dialog>
      )}
    </header>
  );
}
