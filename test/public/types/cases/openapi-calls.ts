import { type Client, createClient, type OpenApiClient, type Result } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { checkIdempotency } from 'surefetch/testing';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';
import type { components, paths } from '../generated/reference.js';

type Order = components['schemas']['Order'];
type Payment = components['schemas']['Payment'];

// Exported, so the compiler must be able to name its type.
export const api = createClient<paths>({ baseUrl: 'https://api.example.com' });
const params = { id: 'o_1' };
const json = { amount: 5, currency: 'EUR', reference: 'r' } as const;

// Paths and methods
expectTypeOf(await api.get('/v1/orders/{id}', { params })).toEqualTypeOf<Order>();
expectTypeOf(await api.post('/v1/payment-slots')).toEqualTypeOf<{ id: string }>();
// @ts-expect-error '"/v1/order"' is not assignable to parameter of type
api.get('/v1/order');
// @ts-expect-error '"/v1/orders/o_1"' is not assignable to parameter of type
api.get('/v1/orders/o_1', { params });
// @ts-expect-error '"/v1/orders"' is not assignable to parameter of type
api.post('/v1/orders', { json });
// @ts-expect-error '"/v1/orders"' is not assignable to parameter of type 'never'
api.delete('/v1/orders');
// @ts-expect-error 'string' is not assignable
api.get(String('/v1/orders'));

// params
// @ts-expect-error Expected 2 arguments
api.get('/v1/orders/{id}');
// @ts-expect-error Property 'params' is missing
api.get('/v1/orders/{id}', {});
// @ts-expect-error 'number' is not assignable to type 'string'
api.get('/v1/orders/{id}', { params: { id: 1 } });
// @ts-expect-error 'other' does not exist
api.get('/v1/orders/{id}', { params: { id: 'o_1', other: 1 } });
// @ts-expect-error This path takes no params
api.get('/v1/orders', { params });

// query
declare const cursor: string | undefined;
api.get('/v1/orders', { query: { status: 'paid', limit: 5, cursor } });
// @ts-expect-error '"open"' is not assignable
api.get('/v1/orders', { query: { status: 'open' } });
// @ts-expect-error Did you mean to write 'status'?
api.get('/v1/orders', { query: { limit: 5, staus: 'paid' } });
// @ts-expect-error This operation takes no query
api.get('/v1/orders/{id}', { params, query: { limit: 5 } });

// json and body
expectTypeOf(await api.post('/v1/payments', { json, intent: 'pay:1' })).toEqualTypeOf<Payment>();
api.post('/v1/payment-slots/{id}', { params, json: { amount: 5, currency: 'USD', reference: 'r' } });
api.post('/v1/receipts', { body: new FormData() });
// @ts-expect-error Expected 2 arguments
api.post('/v1/payments');
// @ts-expect-error Property 'json' is missing
api.post('/v1/payments', { intent: 'pay:1' });
// @ts-expect-error Property 'reference' is missing
api.post('/v1/payments', { json: { amount: 5, currency: 'EUR' } });
// @ts-expect-error 'tip' does not exist
api.post('/v1/payments', { json: { ...json, tip: 1 } });
// @ts-expect-error This operation takes json
api.post('/v1/payments', { json, body: 'text' });
// @ts-expect-error This operation takes no body
api.post('/v1/payment-slots', { json });
// @ts-expect-error This operation takes no body
api.get('/v1/orders', { body: 'text' });
// @ts-expect-error This operation takes no json
api.post('/v1/receipts', { body: new FormData(), json });
// @ts-expect-error 'string' is not assignable to type 'FormData'
api.post('/v1/receipts', { body: 'text' });
// @ts-expect-error Property 'body' is missing
api.post('/v1/receipts', {});

// The other options
api.get('/v1/orders', { timeout: 5, onRetry: (event) => expectTypeOf(event.delay).toEqualTypeOf<number>() });
// @ts-expect-error Did you mean to write 'timeout'?
api.get('/v1/orders', { timout: 5 });

// as and schema
const schema = z.object({ total: z.number() }).transform(({ total }) => BigInt(total));
expectTypeOf(await api.get('/v1/orders/{id}', { params, as: 'json' })).toEqualTypeOf<Order>();
expectTypeOf(await api.get('/v1/orders', { as: 'text' })).toEqualTypeOf<string>();
expectTypeOf(await api.get('/v1/orders', { as: 'blob' })).toEqualTypeOf<Blob>();
expectTypeOf(await api.get('/v1/orders/{id}', { params, schema })).toEqualTypeOf<bigint>();
expectTypeOf(await api.get('/v1/orders', { as: 'text', schema: z.enum(['ok']) })).toEqualTypeOf<'ok'>();
// @ts-expect-error '"xml"' is not assignable
api.get('/v1/orders', { as: 'xml' });
// @ts-expect-error is not assignable to type 'string'
export const wished: string = await api.get('/v1/orders');

// request
expectTypeOf(await api.request('POST', '/v1/payments', { json })).toEqualTypeOf<Result<Payment>>();
expectTypeOf(await api.request('get', '/v1/orders', { as: 'text' })).toEqualTypeOf<Result<string>>();
// @ts-expect-error '"/v1/receipts"' is not assignable
api.request('GET', '/v1/receipts');
// @ts-expect-error '"FETCH"' is not assignable
api.request('FETCH', '/v1/orders');
// @ts-expect-error Property 'json' is missing
api.request('POST', '/v1/payments', {});

// The client itself
expectTypeOf(api.extend({ scope: 'acme' })).toEqualTypeOf<OpenApiClient<paths>>();
expectTypeOf<ReturnType<typeof createClient>>().toEqualTypeOf<Client>();
createOutbox(api);
checkIdempotency(api, '/v1/payments', { json, otherJson: { ...json, amount: 6 } });
