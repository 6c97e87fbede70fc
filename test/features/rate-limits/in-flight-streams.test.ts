import { createClient } from 'surefetch';
import { expect, test } from 'vitest';
import { serve } from '../../support/socket-server.js';

test('a stream that has been answered holds no slot', async () => {
  const { url } = await serve((request, response) =>
    request.url === '/feed' ? response.write('part') : response.end('1'),
  );
  const api = createClient({ baseUrl: url, maxInFlight: 1, deadline: 5000 });
  const feed = await api.get('feed', { as: 'stream' });
  expect(await api.get('orders')).toBe(1);
  await feed.cancel();
});
