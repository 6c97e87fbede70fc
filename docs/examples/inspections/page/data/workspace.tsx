import { createContext, type ReactNode, useContext, useEffect, useMemo } from 'react';
import { openWorkspace, type Workspace } from '../../lib/outbox.js';
import { requestBackgroundSync } from './background-sync.js';
import { reload } from './query-client.js';

const WorkspaceContext = createContext<Workspace | undefined>(undefined);

/** Runs the account's outbox for as long as it is mounted. */
export function WorkspaceProvider({ account, children }: { account: string; children: ReactNode }) {
  const workspace = useMemo(() => openWorkspace(account), [account]);

  useEffect(() => {
    const { account, outbox } = workspace;
    function onChange() {
      void reload([account, 'rows']);
      void requestBackgroundSync(workspace);
    }
    // This also hears of changes made by other tabs and by the service worker.
    const unsubscribe = outbox.subscribe(onChange);
    outbox.start();
    onChange();

    return () => {
      unsubscribe();
      // Unmounting is not signing out, so other tabs may go on sending.
      void outbox.stop({ signOut: false });
    };
  }, [workspace]);

  return <WorkspaceContext value={workspace}>{children}</WorkspaceContext>;
}

export function useWorkspace(): Workspace {
  const workspace = useContext(WorkspaceContext);
  if (!workspace) throw new Error('useWorkspace needs a WorkspaceProvider above it.');
  return workspace;
}
