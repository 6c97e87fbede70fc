// node flood.js <url> <calls>: makes that many calls at once, and prints how many succeeded.
import { createClient } from '../../../dist/node.js';

const [baseUrl, calls] = process.argv.slice(2);
const api = createClient({ baseUrl });
const startedAt = performance.now();
const endings = await Promise.allSettled(
  Array.from({ length: Number(calls) }, (_, id) => api.get('orders/{id}', { params: { id } })),
);
const succeeded = endings.filter(({ status }) => status === 'fulfilled').length;
console.log(JSON.stringify({ succeeded, ms: performance.now() - startedAt }));
