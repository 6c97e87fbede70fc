import { QueryClient, type QueryFunctionContext, type QueryKey } from '@tanstack/query-core';
import type { Client } from 'surefetch';

// surefetch already retries what is safe. A second loop would multiply the attempts.
export const queryClient = new QueryClient({
  defaultOptions: { queries: { retry: false }, mutations: { retry: false } },
});

export const payMutation = (api: Client) => ({
  mutationFn: (payment: { reference: string; amount: number }) =>
    api.post<{ id: string }>('payments', { json: payment, intent: `pay:${payment.reference}` }),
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
