import { byCursor, createClient, defineProblem, type Fields } from 'surefetch';

export const CardError = defineProblem('card_error');

/** Stripe takes a date as Unix seconds. A `Date` would be sent as ISO 8601. */
export const unixTime = (date: Date) => Math.floor(date.getTime() / 1000);

export function stripe(secretKey: string, baseUrl = 'https://api.stripe.com/v1') {
  const api = createClient({
    baseUrl,
    arrayFormat: 'indices',
    auth: () => `Bearer ${secretKey}`,
    idempotency: { format: 'bare', retention: 24 * 3600_000 },
    toProblem: ({ error }: { error: object }) => error,
  });
  const next = ({ data }: { data: { id: string }[] }) => data.at(-1)?.id;
  return {
    pay: (form: Fields) => api.post('payment_intents', { form }),
    addCustomer: (form: Fields) => api.post('customers', { form }),
    // To clear a key or a list, send '': `{ metadata: { order: '' }, preferred_locales: '' }`.
    updateCustomer: (id: string, form: Fields) => api.post('customers/{id}', { params: { id }, form }),
    customers: api.paginate('customers', {
      query: { limit: 100 },
      style: byCursor({ param: 'starting_after', next, more: 'has_more' }),
    }),
  };
}
