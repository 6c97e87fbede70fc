import { createClient } from 'surefetch';

/** Short, so that a stalled request does not delay the demo. */
export const TIMEOUT_MS = 400;

/** The reference API takes the bearer token as the name of the tenant. */
export function connect(baseUrl, tenant, options) {
  return createClient({
    baseUrl,
    auth: () => `Bearer ${tenant}`,
    idempotency: { retention: 24 * 3600_000 },
    timeout: TIMEOUT_MS,
    retry: { limit: 12, baseDelay: 10, maxDelay: 100 },
    ...options,
  });
}
