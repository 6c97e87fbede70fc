import { byCursor, createClient, defineProblem } from 'surefetch';

export const CardError = defineProblem('card_error');

export function stripe(secretKey: string) {
  const api = createClient({
    baseUrl: 'https://api.stripe.com/v1',
    auth: () => `Bearer ${secretKey}`,
    idempotency: { format: 'bare', retention: 24 * 3600_000 },
    toProblem: ({ error }: { error: { message?: string } }) => ({ ...error, detail: error.message }),
  });
  const next = ({ data }: { data: { id: string }[] }) => data.at(-1)?.id;
  return {
    pay: (fields: Record<string, string>) =>
      api.post('payment_intents', { body: new URLSearchParams(fields) }),
    customers: api.paginate('customers', {
      query: { limit: 100 },
      style: byCursor({ param: 'starting_after', next, more: 'has_more' }),
    }),
  };
}
