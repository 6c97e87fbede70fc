import { askWhoIsSignedIn } from '../lib/api.js';
import { readAccount } from '../lib/device.js';
import { openWorkspace } from '../lib/outbox.js';

/** A browser ends a sync event after a few minutes. */
const TIME_LIMIT_MS = 60_000;
const PAUSE_MS = 1000;

/**
 * Only the server knows of a session that has expired, or that another page has replaced.
 * Only the device knows of a sign-out that was made offline. So both must name the account.
 */
async function isSignedIn(account: string): Promise<boolean> {
  return (await readAccount()) === account && (await askWhoIsSignedIn()) === account;
}

/** Sends what the account has queued. If this rejects, the browser fires the sync event again later. */
export async function sendOutbox(account: string): Promise<void> {
  const { outbox } = openWorkspace(account, { canSend: ({ scope }) => isSignedIn(scope) });
  const giveUpAt = Date.now() + TIME_LIMIT_MS;

  while (true) {
    await outbox.flush();

    // An entry with no `dueAt` is parked, or waits behind another. A parked entry needs the user.
    const entries = await outbox.list();
    if (entries.every((entry) => entry.dueAt === undefined)) return;
    // A network that has just come back may still fail a request, so only a clear "no" ends the sync.
    // The page asks for another sync when this account is back.
    if ((await isSignedIn(account).catch(() => 'unknown')) === false) return;
    if (Date.now() > giveUpAt) throw new Error('Some entries are still waiting.');

    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
}
