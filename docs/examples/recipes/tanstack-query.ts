import { QueryClient, type QueryFunctionContext, type QueryKey } from '@tanstack/query-core';
import type { Client } from 'surefetch';
import type { Outbox } from 'surefetch/outbox';

// surefetch already retries what is safe. A second loop would multiply the attempts.
export const queryClient = new QueryClient({
  defaultOptions: { queries: { retry: false }, mutations: { retry: false } },
});

export const payMutation = (outbox: Outbox) => ({
  // By default an offline mutation waits in memory, and is lost with the tab.
  networkMode: 'always' as const,
  mutationFn: (payment: { reference: string; amount: number }) =>
    outbox.add('POST', 'payments', { json: payment, intent: `pay:${payment.reference}`, meta: payment }),
});

export const outboxQuery = (outbox: Outbox) => ({
  networkMode: 'always' as const,
  queryKey: ['outbox'],
  queryFn: () => outbox.list(),
});

export const ordersQuery = (api: Client, status: string) => ({
  queryKey: ['orders', status],
  async queryFn({ pageParam, signal }: QueryFunctionContext<QueryKey, string | null>) {
    const options = { query: { status }, from: pageParam ?? undefined, signal };
    const { items, next } = await api.paginate<{ id: string }>('orders', options).page();
    return { items, next }; // Plain data, which the cache can persist.
  },
  initialPageParam: null,
  getNextPageParam: (page: { next: string | null }) => page.next,
});

export const refetchOnChange = (outbox: Outbox) =>
  outbox.subscribe(async () => {
    for (const queryKey of [['outbox'], ['orders']]) {
      // Invalidating does not restart a first load, which may have begun before the change.
      await queryClient.cancelQueries({ queryKey });
      void queryClient.invalidateQueries({ queryKey });
    }
  });
