import { createClient } from 'surefetch';

export async function load({ fetch }) {
  const api = createClient({ baseUrl: '/api', fetch });
  const { data, headers } = await api.request('GET', 'me');
  return {
    me: data,
    etag: headers.get('etag'),
    orders: await api.paginate('orders').toArray(),
    found: await api.post('search', { json: { text: 'tea' }, safe: true }),
    problem: await api.get('missing').catch(({ status, title }) => ({ status, title })),
  };
}
