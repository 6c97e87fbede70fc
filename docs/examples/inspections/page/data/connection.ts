import { useQuery } from '@tanstack/react-query';
import { useEffect } from 'react';
import { askWhoIsSignedIn } from '../../lib/api.js';
import { reload } from './query-client.js';
import { useWorkspace } from './workspace.js';

const CHECK_INTERVAL_MS = 10_000;

export type Connection = 'connecting' | 'online' | 'offline' | 'session-ended';

/** Asks the server, because `navigator.onLine` is also true on a network that leads nowhere. */
export function useConnection(): Connection {
  const { account, outbox } = useWorkspace();

  async function check(): Promise<Connection> {
    try {
      return (await askWhoIsSignedIn()) === account ? 'online' : 'session-ended';
    } catch {
      return 'offline';
    }
  }
  const { data: connection = 'connecting' } = useQuery({
    queryKey: [account, 'connection'],
    queryFn: check,
    refetchInterval: CHECK_INTERVAL_MS,
  });

  useEffect(() => {
    const checkNow = () => reload([account, 'connection']);
    addEventListener('offline', checkNow);
    return () => removeEventListener('offline', checkNow);
  }, [account]);

  useEffect(() => {
    // The server is back, so the entries need not wait out their backoff.
    if (connection === 'online') outbox.flush({ now: true }).catch(console.warn);
  }, [connection, outbox]);

  return connection;
}
