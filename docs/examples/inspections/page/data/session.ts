// The device remembers who is signed in, so that the app opens offline.
import { useQuery } from '@tanstack/react-query';
import { baseApi } from '../../shared/api.js';
import { readAccount, writeAccount } from '../../shared/device.js';
import type { Workspace } from '../../shared/outbox.js';
import { queryClient, reload } from './query-client.js';

const otherTabs = new BroadcastChannel('session');

export const useAccount = () => useQuery({ queryKey: ['account'], queryFn: readAccount });

export async function signIn(account: string): Promise<void> {
  await navigator.locks.request('session', async () => {
    await baseApi.put('session', { json: { account }, retry: false });
    await writeAccount(account);
  });
  await announceAccount();
}

export async function signOut({ outbox, device }: Workspace): Promise<void> {
  // Stop first, so that nothing is sent once the cookie may be another account's.
  await outbox.stop({ signal: AbortSignal.timeout(1000) });
  await writeAccount(null);
  await announceAccount();
  void endServerSession();

  // Unsent writes stay until this account is back, and they need the stored reports.
  const unsent = await outbox.list({ limit: 1 });
  if (unsent.length === 0) await device.erase();
}

/** Follows other tabs' sign-ins, and finishes a sign-out that was made offline. */
export function watchSession(): void {
  otherTabs.addEventListener('message', showAccount);
  addEventListener('online', endServerSession);
  void endServerSession();
}

async function announceAccount(): Promise<void> {
  otherTabs.postMessage('changed');
  await showAccount();
}

async function showAccount(): Promise<void> {
  await reload(['account']);
  // Drop whatever the last account has left in memory.
  queryClient.removeQueries({ type: 'inactive' });
}

/** The lock keeps this from ending a session that another tab is just starting. */
async function endServerSession(): Promise<void> {
  await navigator.locks.request('session', async () => {
    if (await readAccount()) return;
    // If this fails, it runs again on the next load, or when the network is back.
    await baseApi.delete('session', { retry: false, timeout: 5000 }).catch(console.warn);
  });
}
