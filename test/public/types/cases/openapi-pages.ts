import { byCursor, byOffset, createClient, type Paginated } from 'surefetch';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';
import type * as awkward from '../generated/awkward.js';
import type * as reference from '../generated/reference.js';

type Order = reference.components['schemas']['Order'];
type Note = awkward.components['schemas']['Note'];
type Job = awkward.components['schemas']['Job'];

const shop = createClient<reference.paths>();
const api = createClient<awkward.paths>();
declare function itemOf<Item>(list: Paginated<Item>): Item;

for await (const order of shop.paginate('/v1/orders', { query: { status: 'paid' }, prefetch: true })) {
  expectTypeOf(order).toEqualTypeOf<Order>();
}
const { data } = await shop.paginate('/v1/payments', { style: byOffset() }).page();
expectTypeOf(data.total).toEqualTypeOf<number>();
// @ts-expect-error '"/v1/order"' is not assignable
shop.paginate('/v1/order');
// @ts-expect-error '"open"' is not assignable
shop.paginate('/v1/orders', { query: { status: 'open' } });
// @ts-expect-error 'intent' does not exist
shop.paginate('/v1/orders', { intent: 'walk' });
// @ts-expect-error is not assignable to type 'Paginated<string, unknown>'
export const wished: Paginated<string> = shop.paginate('/v1/orders');

// The items are `data`, `items`, the body if it is an array, or its only array that is not for errors.
expectTypeOf(itemOf(api.paginate('/lists/data-first'))).toEqualTypeOf<Note>();
expectTypeOf(itemOf(api.paginate('/lists/items-next'))).toEqualTypeOf<Note>();
expectTypeOf(itemOf(api.paginate('/lists/bare'))).toEqualTypeOf<Note>();
expectTypeOf(itemOf(api.paginate('/lists/only-array'))).toEqualTypeOf<Note>();
expectTypeOf(itemOf(api.paginate('/lists/open-ended'))).toEqualTypeOf<Note>();
expectTypeOf(itemOf(api.paginate('/lists/undescribed'))).toBeUnknown();
expectTypeOf(itemOf(api.paginate('/lists/shapeless'))).toBeUnknown();

// Where those rules find nothing, `items` is required.
// @ts-expect-error Property 'items' is missing
api.paginate('/lists/two-arrays', {});
// @ts-expect-error Property 'items' is missing
shop.paginate('/v1/orders/{id}', { params: { id: 'o_1' } });
// @ts-expect-error Property 'items' is missing
api.paginate('/lists/nested', {});
// @ts-expect-error '"data.count"' is not assignable
api.paginate('/lists/nested', { items: 'data.count' });
// @ts-expect-error '"count"' is not assignable
api.paginate('/lists/two-arrays', { items: 'count' });
// @ts-expect-error 'number | undefined' is not assignable
api.paginate('/lists/two-arrays', { items: (body) => body.count });
expectTypeOf(itemOf(api.paginate('/lists/two-arrays', { items: 'jobs' }))).toEqualTypeOf<Job>();
expectTypeOf(itemOf(api.paginate('/lists/data-first', { items: 'items' }))).toEqualTypeOf<Job>();
expectTypeOf(itemOf(api.paginate('/lists/undescribed', { items: 'rows' }))).toBeUnknown();
expectTypeOf(itemOf(api.paginate('/lists/shapeless', { items: 'rows' }))).toBeUnknown();
expectTypeOf(itemOf(api.paginate('/lists/nested', { items: 'data.notes' }))).toEqualTypeOf<Note>();
expectTypeOf(itemOf(api.paginate('/lists/nested', { items: 'odata.warnings' }))).toEqualTypeOf<Job>();
const notes = api.paginate('/lists/two-arrays', { items: (body) => body.notes });
expectTypeOf(itemOf(notes)).toEqualTypeOf<Note>();
const texts = api.paginate('/lists/bare', { items: (body) => body.map((note) => note.text) });
expectTypeOf(itemOf(texts)).toEqualTypeOf<string>();

// A schema overrules the spec.
expectTypeOf(itemOf(api.paginate('/lists/bare', { schema: z.string() }))).toEqualTypeOf<string>();

// Searches
const json = { text: 'hello' };
const style = byCursor({ in: 'json' });
expectTypeOf(itemOf(api.paginate('/search', { method: 'POST', json, style }))).toEqualTypeOf<Note>();
const rows = api.paginate('/search', { items: (body) => body.hits.rows, method: 'POST', json });
expectTypeOf(itemOf(rows)).toEqualTypeOf<Job>();
expectTypeOf(itemOf(api.paginate('/lists/either'))).toEqualTypeOf<Note>();
expectTypeOf(itemOf(api.paginate('/lists/either', { method: 'POST' }))).toEqualTypeOf<Job>();
// @ts-expect-error Property 'json' is missing
api.paginate('/search', { method: 'POST' });
// @ts-expect-error Property 'method' is missing
api.paginate('/search', { json });
// @ts-expect-error '"POST"' is not assignable to type '"GET"'
api.paginate('/lists/bare', { method: 'POST' });

// A list of links is not the page's items.
type Linked = { notes: Note[]; links: { rel: string; href: string }[] };
type ListLinked = Omit<awkward.paths['/lists/bare']['get'], 'responses'> & {
  responses: { 200: { content: { 'application/json': Linked } } };
};
const linked = createClient<{ '/notes': { get: ListLinked } }>();
expectTypeOf(itemOf(linked.paginate('/notes'))).toEqualTypeOf<Note>();
