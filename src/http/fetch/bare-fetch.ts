import type { Transport } from '../transport.js';
import { exchangeThrough } from './exchange.js';

/** `fetch` alone, for bundles that leave ky out. */
export const bareFetchTransport: Transport = (request) => exchangeThrough(request, (send) => send());
