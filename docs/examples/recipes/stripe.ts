import { byCursor, createClient, defineProblem, type Fields } from 'surefetch';

export const CardError = defineProblem('card_error');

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
    customers: api.paginate('customers', {
      query: { limit: 100 },
      style: byCursor({ param: 'starting_after', next, more: 'has_more' }),
    }),
  };
}
