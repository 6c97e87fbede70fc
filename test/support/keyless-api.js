import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/**
 * Starts a vendor that knows no idempotency keys, so that every `POST /shipments` is one more shipment. It refuses
 * the item `'sold-out'`. `GET /shipments?reference=` finds a tenant's, each from up to `lagMs` after it was made.
 * The bearer token names the tenant.
 */
export async function startKeylessApi({ port = 0, lagMs = 0 } = {}) {
  const shipments = [];
  const searchableAt = new Map();

  function ship(tenant, { reference, item }) {
    if (item === 'sold-out') return [422, { title: 'Sold out' }];
    const shipment = { id: `shipment-${shipments.length + 1}`, tenant, reference, item };
    shipments.push(shipment);
    searchableAt.set(shipment, Date.now() + (lagMs * (shipments.length % 4)) / 3);
    return [201, shipment];
  }

  function search(tenant, reference) {
    const matching = shipments.filter((it) => it.tenant === tenant && it.reference === reference);
    return [200, matching.filter((it) => searchableAt.get(it) <= Date.now())];
  }

  const server = createServer(async (request, response) => {
    const tenant = request.headers.authorization?.replace('Bearer ', '');
    const [status, body] =
      request.method === 'GET'
        ? search(tenant, new URL(request.url, 'http://localhost').searchParams.get('reference'))
        : await json(request).then(
            (order) => ship(tenant, order),
            () => [400, { title: 'Not JSON' }],
          );
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    shipments,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
