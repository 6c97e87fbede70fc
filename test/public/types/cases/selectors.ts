import { byCursor, byLink, createClient } from 'surefetch';

interface Listing {
  result: { rows: { id: string }[] };
  meta: { next: string | null; more: boolean };
}
interface Envelope {
  error: { type: string; message: string };
}

// A function of the body states the shape that it expects.
const api = createClient({
  toProblem: ({ error }: Envelope) => ({ type: error.type, title: error.message }),
});
api.paginate('orders', {
  items: (body: Listing) => body.result.rows,
  style: byCursor({ next: (body: Listing) => body.meta.next, more: (body: Listing) => body.meta.more }),
});
byLink({ next: (body: Listing) => body.meta.next });
byCursor({ param: 'after', next: 'end_cursor', more: 'has_more', in: 'json' });
byCursor({ next: (_, { headers }) => headers.get('x-next-cursor') });
api.paginate('orders', { total: 'estimate' });

// Nothing has checked the body, so one that states no shape has none.
// @ts-expect-error 'body' is of type 'unknown'
byCursor({ next: (body) => body.meta.next });
// @ts-expect-error 'body' is of type 'unknown'
createClient({ toProblem: (body) => body.error });
// @ts-expect-error '"body"' is not assignable
byCursor({ in: 'body' });
