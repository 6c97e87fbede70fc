import { indexedDbStore } from 'surefetch/indexeddb';
import { createClient } from 'surefetch/lite';

export const baseApi = createClient({
  baseUrl: '/api',
  store: indexedDbStore(),
  // The server remembers each Idempotency-Key for 30 days.
  idempotency: { retention: 30 * 24 * 3600_000 },
});

/** The account that the session cookie belongs to, or `null`. Only the server knows if a session has ended. */
export async function askWhoIsSignedIn(): Promise<string | null> {
  const session = await baseApi.get<{ account: string | null }>('session', { retry: false, timeout: 10_000 });
  return session.account;
}
