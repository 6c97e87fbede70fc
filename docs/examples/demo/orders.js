import { seedOrders } from '../../../test/support/reference-api/index.js';
import { connect } from './client.js';

const ORDERS = 5000;

export async function showOrders({ db, proxy, baseUrl }, say) {
  await seedOrders(db, { tenant: 'shop', count: ORDERS });
  proxy.set({ rate: 0.3 });

  const seen = [];
  for await (const order of connect(baseUrl, 'shop').paginate('orders', { query: { limit: 100 } })) {
    seen.push(order.id);
  }

  const distinct = new Set(seen);
  const { rows } = await db.query("select id from orders where tenant = 'shop'");
  const missed = rows.filter(({ id }) => !distinct.has(id)).length;
  const repeated = seen.length - distinct.size;
  say(`${proxy.log.length} requests, of which ${proxy.log.filter(({ fault }) => fault).length} were broken`);
  say(`${seen.length} orders seen, ${repeated} of them twice, and ${missed} missed`);
  return seen.length === ORDERS && repeated === 0 && missed === 0;
}
