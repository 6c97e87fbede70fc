import { createClient } from 'surefetch';
import { BASE_URL, QUICK, type Reply, reply, useMockApi } from '../../support/mock-api.js';

export { pasted, refusalOf } from './advice.js';

export const api = createClient({ baseUrl: BASE_URL, retry: QUICK });

export const readAll = (options?) => api.paginate('orders', options).toArray();

export async function collect<T>(iterable: AsyncIterable<T>, into: T[] = []): Promise<T[]> {
  for await (const value of iterable) into.push(value);
  return into;
}

export const searchesOf = (seen: { url: URL }[]) => seen.map(({ url }) => url.search);

/** Adds `pages`, which responds with each body or reply in turn, and fails a request past the last. */
export function usePages() {
  const mock = useMockApi();
  const toReply = (page) => (typeof page === 'function' ? (page as Reply) : reply(200, page));
  return { ...mock, pages: (...pages: unknown[]) => mock.answer(...pages.map(toReply), reply(418)) };
}
