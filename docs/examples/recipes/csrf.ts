import { type Client, isSafe } from 'surefetch';

export function withCsrf(api: Client): Client {
  let token: string | undefined;
  return api.extend({
    async auth({ method, refresh }) {
      if (isSafe(method)) return;
      if (refresh || !token) ({ token } = await api.get<{ token: string }>('csrf'));
      return { 'x-csrf-token': token };
    },
    refreshWhen: ({ status, type }) => status === 403 && type === 'csrf-token-invalid',
  });
}
