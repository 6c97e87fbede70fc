import { InfiniteQueryObserver, MutationObserver, onlineManager, QueryObserver } from '@tanstack/query-core';
import { http } from 'msw';
import { createClient, memoryStore } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { faulty, idempotent, paginated } from 'surefetch/testing';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import {
  ordersQuery,
  outboxQuery,
  payMutation,
  queryClient,
  refetchOnChange,
} from '../../docs/examples/recipes/tanstack-query.js';
import { BASE_URL, QUICK, reply, useMockApi } from '../support/mock-api.js';

const { server, answer } = useMockApi();
const api = createClient({ baseUrl: BASE_URL, retry: QUICK, idempotency: { retention: 3600_000 } });
const ORDERS = ['a', 'é', 'c', 'd', 'e'].map((id) => ({ id }));
const payment = { reference: 'o1', amount: 5 };

const newOutbox = () => createOutbox(api.extend({ store: memoryStore(), scope: 'ada' }));
const pay = (outbox) => new MutationObserver(queryClient, payMutation(outbox)).mutate(payment);

/** Keeps a query active, as a mounted component does. */
function mount(observer) {
  onTestFinished(observer.subscribe(() => {}));
  return () => observer.getCurrentResult().data;
}

afterEach(() => {
  queryClient.clear();
  onlineManager.setOnline(true);
});

test('a mutation that is run again, before and after its delivery, charges once', async () => {
  const charge = vi.fn(() => Response.json({ id: 'p1' }));
  server.use(http.post(`${BASE_URL}/payments`, faulty(idempotent(charge), ['lose-response'])));
  const outbox = newOutbox();
  await Promise.all([pay(outbox), pay(outbox)]);
  expect(await outbox.flush()).toEqual({ delivered: 1, pending: 0, parked: 0 });
  await pay(outbox);
  expect(await outbox.flush()).toEqual({ delivered: 1, pending: 0, parked: 0 });
  expect(charge).toHaveBeenCalledOnce();
});

test('offline, a mutation stores its payment and the list of queued ones shows it', async () => {
  const outbox = newOutbox();
  onTestFinished(refetchOnChange(outbox));
  onlineManager.setOnline(false);
  const queued = mount(new QueryObserver(queryClient, outboxQuery(outbox)));
  await pay(outbox);
  await expect.poll(queued).toMatchObject([{ state: 'pending', meta: payment }]);
});

test('a delivery refreshes the orders, even while their first load is under way', async () => {
  let paid = false;
  let reads = 0;
  server.use(
    http.post(`${BASE_URL}/payments`, () => {
      paid = true;
      return Response.json({ id: 'p1' });
    }),
    http.get(`${BASE_URL}/orders`, () =>
      reads++ === 0 ? new Promise(() => {}) : Response.json({ data: [{ paid }], next_cursor: null }),
    ),
  );
  const outbox = newOutbox();
  onTestFinished(refetchOnChange(outbox));
  const orders = mount(new InfiniteQueryObserver(queryClient, ordersQuery(api, 'open')));
  await expect.poll(() => reads).toBe(1);
  await pay(outbox);
  await outbox.flush();
  await expect.poll(() => orders()?.pages[0].items).toEqual([{ paid: true }]);
});

test('an infinite list loads every page, as plain data, and refetches from the start', async () => {
  server.use(http.get(`${BASE_URL}/orders`, paginated(ORDERS, { pageSize: 2 })));
  const list = new InfiniteQueryObserver(queryClient, ordersQuery(api, 'open'));
  let result = await list.refetch();
  while (result.hasNextPage) result = await list.fetchNextPage({ throwOnError: true });
  expect(result.data.pages.flatMap(({ items }) => items)).toEqual(ORDERS);
  expect((await list.refetch({ throwOnError: true })).data).toStrictEqual(
    JSON.parse(JSON.stringify(result.data)),
  );
});

test("adds no attempts to the client's", async () => {
  const seen = answer(reply(503));
  const list = new InfiniteQueryObserver(queryClient, ordersQuery(api, 'open'));
  expect((await list.refetch()).error).toMatchObject({ status: 503, attempts: 4 });
  // On a server TanStack Query never retries, so only the setting shows what a browser would do.
  expect([seen.length, list.options.retry]).toEqual([4, false]);
});
