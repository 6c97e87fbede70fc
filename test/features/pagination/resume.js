// Prints the ids of the orders that follow a saved position.
import { createClient } from 'surefetch';

const [baseUrl, from] = process.argv.slice(2);
const api = createClient({ baseUrl, auth: () => 'Bearer acme' });
const orders = await api.paginate('orders', { from, query: { limit: 100 } }).toArray();
console.log(JSON.stringify(orders.map(({ id }) => id)));
