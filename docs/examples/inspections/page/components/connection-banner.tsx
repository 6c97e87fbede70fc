import type { Connection } from '../data/connection.js';
import { signOut } from '../data/session.js';
import { useWorkspace } from '../data/workspace.js';
import { Icon } from './common/icon.js';

export function ConnectionBanner({ connection }: { connection: Connection }) {
  const workspace = useWorkspace();

  return (
    <div role="status">
      {connection === 'offline' && (
        <p className="banner">
          <Icon name="offline" /> You are offline. Changes will be sent later.
        </p>
      )}
      {connection === 'session-ended' && (
        <p className="banner warning">
          <Icon name="attention" /> Your session has ended. Your changes are kept.
          <button type="button" className="button" onClick={() => signOut(workspace)}>
            Sign in again
          </button>
        </p>
      )}
    </div>
  );
}
