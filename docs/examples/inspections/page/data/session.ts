// The device remembers who is signed in, so that the app opens offline.
import { useQuery } from '@tanstack/react-query';
import { baseApi } from '../../lib/api.js';
import { readAccount, writeAccount } from '../../lib/device.js';
import type { Workspace } from '../../lib/outbox.js';
import { queryClient, reload } from './query-client.js';

const otherTabs = new BroadcastChannel('session');

export const useAccount = () => useQuery({ queryKey: ['account'], queryFn: readAccount });

/** Tabs take turns, so that the end of one session never undoes the start of the next. */
const withSessionLock = (work: () => Promise<void>) => navigator.locks.request('session', work);

export async function signIn(account: string): Promise<void> {
  await withSessionLock(async () => {
    await baseApi.put('session', { json: { account }, retry: false });
    await changeAccount(account);
  });
}

export async function signOut({ outbox, device }: Workspace): Promise<void> {
  await withSessionLock(async () => {
    // Stop first, so that nothing is sent once the cookie may be another account's.
    await outbox.stop({ signal: AbortSignal.timeout(1000) });
    await changeAccount(null);

    // Unsent writes stay until this account is back, and they need the stored reports.
    const unsent = await outbox.list({ limit: 1 });
    if (unsent.length === 0) await device.erase();
  });
  await endServerSession();
}

/** Follows other tabs' sign-ins, and finishes a sign-out that was made offline. */
export function watchSession(): void {
  otherTabs.addEventListener('message', showAccount);
  addEventListener('online', endServerSession);
  void endServerSession();
}

async function changeAccount(account: string | null): Promise<void> {
  await writeAccount(account);
  otherTabs.postMessage('changed');
  await showAccount();
}

async function showAccount(): Promise<void> {
  await reload(['account']);
  // Drop whatever the last account has left in memory.
  queryClient.removeQueries({ type: 'inactive' });
}

async function endServerSession(): Promise<void> {
  await withSessionLock(async () => {
    if (await readAccount()) return;
    // If this fails, it runs again on the next load, or when the network is back.
    await baseApi.delete('session', { retry: false, timeout: 5000 }).catch(console.warn);
  });
}
