import { useAccount } from '../data/session.js';
import { WorkspaceProvider } from '../data/workspace.js';
import { ErrorMessage } from './common/error-message.js';
import { Home } from './home.js';
import { SignIn } from './sign-in.js';

export function App() {
  const { data: account, error } = useAccount();
  if (account === undefined)
    return <ErrorMessage error={error}>This browser’s storage cannot be opened.</ErrorMessage>;
  if (account === null) return <SignIn />;

  return (
    <WorkspaceProvider key={account} account={account}>
      <Home />
    </WorkspaceProvider>
  );
}
