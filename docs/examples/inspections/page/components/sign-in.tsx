import { useMutation } from '@tanstack/react-query';
import { DEMO_ACCOUNTS } from '../../lib/demo.js';
import { goTo, links } from '../data/route.js';
import { signIn } from '../data/session.js';
import { ErrorMessage } from './common/error-message.js';
import { Heading } from './common/heading.js';
import { Icon } from './common/icon.js';
import { FaultsButton } from './faults.js';

export function SignIn() {
  const signingIn = useMutation({ mutationFn: signIn, onMutate: () => goTo(links.list) });

  return (
    <main className="sign-in">
      <img src="/icon.svg" alt="" width="56" height="56" />
      <Heading level={1}>Sign in to Inspections</Heading>
      <p className="muted">Write site reports anywhere. They are sent as soon as you have a connection.</p>
      <ul className="card">
        {DEMO_ACCOUNTS.map((account) => (
          <li key={account}>
            <button type="button" disabled={signingIn.isPending} onClick={() => signingIn.mutate(account)}>
              <span className="avatar" aria-hidden="true">
                {account[0]}
              </span>
              <span>
                <strong>{account}</strong> <small className="muted">Demo account, no password</small>
              </span>
              <Icon name="forward" />
            </button>
          </li>
        ))}
      </ul>
      <ErrorMessage error={signingIn.error}>
        Signing in failed. It needs a connection to the server.
      </ErrorMessage>
      <FaultsButton />
    </main>
  );
}
