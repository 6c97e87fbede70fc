import { QueryClient, type QueryKey } from '@tanstack/react-query';

export const queryClient = new QueryClient({
  defaultOptions: {
    // surefetch already retries. A second loop would multiply the requests.
    // 'always' is for being offline: by default TanStack would pause queries that only read IndexedDB,
    // and would keep a mutation in memory, where it is lost with the tab.
    queries: { retry: false, networkMode: 'always', refetchOnReconnect: true },
    mutations: { retry: false, networkMode: 'always' },
  },
});

/** Runs a query again. Invalidating is not enough: it would reuse a first fetch that began before the change. */
export async function reload(queryKey: QueryKey): Promise<void> {
  await queryClient.cancelQueries({ queryKey });
  await queryClient.invalidateQueries({ queryKey });
}
