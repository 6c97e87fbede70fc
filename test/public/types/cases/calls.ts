import { createClient, type Result } from 'surefetch';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

type Payment = { state: 'paid'; paidAt: string } | { state: 'failed'; reason: string };

export const api = createClient({ baseUrl: new URL('https://api.example.com'), fetch: globalThis.fetch });
const schema = z.string().transform(Number);

// The data is unknown until the caller, `as` or a schema says otherwise.
expectTypeOf(await api.get('payments')).toBeUnknown();
expectTypeOf(await api.request('PURGE', 'cache')).toEqualTypeOf<Result<unknown>>();
expectTypeOf(await api.paginate('payments').toArray()).toEqualTypeOf<unknown[]>();
// @ts-expect-error 'unknown' is not assignable to type 'Payment'
export const wished: Payment = await api.get('payments/1');

const payment = await api.post<Payment>('payments', { json: { amount: 5 } });
expectTypeOf(payment).toEqualTypeOf<Payment>();
if (payment.state === 'paid') expectTypeOf(payment.paidAt).toEqualTypeOf<string>();
const result = await api.request<Payment>('GET', 'payments/1');
if (result.data.state === 'failed') expectTypeOf(result.data.reason).toEqualTypeOf<string>();
expectTypeOf(await api.paginate<Payment>('payments').toArray()).toEqualTypeOf<Payment[]>();

expectTypeOf(await api.get('file', { as: 'text' })).toEqualTypeOf<string>();
expectTypeOf(await api.get('file', { as: 'bytes' })).toEqualTypeOf<Uint8Array<ArrayBuffer>>();
expectTypeOf(await api.get('file', { as: 'stream' })).toEqualTypeOf<ReadableStream<Uint8Array>>();
expectTypeOf(await api.request('GET', 'file', { as: 'blob' })).toEqualTypeOf<Result<Blob>>();
expectTypeOf(await api.get('count', { as: 'text', schema })).toEqualTypeOf<number>();
expectTypeOf(await api.request('GET', 'count', { schema })).toEqualTypeOf<Result<number>>();
expectTypeOf(await api.paginate('counts', { schema }).toArray()).toEqualTypeOf<number[]>();

// A retried DELETE may find its resource gone, and then has no body to read or check.
expectTypeOf(await api.delete('count', { schema })).toEqualTypeOf<number | undefined>();
expectTypeOf(await api.delete('count', { as: 'text' })).toEqualTypeOf<string | undefined>();
expectTypeOf(await api.request('DELETE', 'count', { schema })).toEqualTypeOf<Result<number | undefined>>();

// A framework adds its own keys to RequestInit, as Next.js does.
declare global {
  interface RequestInit {
    next?: { revalidate?: number };
  }
}
api.get('news', { next: { revalidate: 60 }, credentials: 'include', keepalive: true });
api.extend({ next: { revalidate: 60 }, fetch: (request, init) => fetch(request, init) });

api.get('news', { headers: new Headers(), query: new URLSearchParams() });
api.get('news', { headers: [['a', 'b']], query: { since: new Date(), tags: ['a', 1], page: null } });
api.extend({ headers: { accept: undefined }, auth: async ({ refresh }) => (refresh ? 'new' : { key: 'k' }) });

// @ts-expect-error 'intent' does not exist in type 'ClientOptions'
createClient({ intent: 'pay' });
// @ts-expect-error Did you mean to write 'baseUrl'?
createClient({ baseURL: 'https://api.example.com' });
// @ts-expect-error 'searchParams' does not exist
api.get('news', { searchParams: { page: 1 } });
// @ts-expect-error 'amount' does not exist
api.post('payments', { body: { amount: 5 } });
// @ts-expect-error 'null' is not assignable
api.paginate('news', { from: null });
