import { createClient, PaginationError } from 'surefetch';
import { expect } from 'vitest';
import { failureOf } from '../support/failure-of.js';
import { BASE_URL, QUICK, type Reply, reply, useMockApi } from '../support/mock-api.js';

export const api = createClient({ baseUrl: BASE_URL, retry: QUICK });

export const walk = (options?) => api.paginate('orders', options).toArray();

/** The message of the `PaginationError` that a walk ends in. */
export async function refusalOf(walking: Promise<unknown>): Promise<string> {
  const error = await failureOf(walking);
  expect(error).toBeInstanceOf(PaginationError);
  return error.message;
}

export async function collect<T>(iterable: AsyncIterable<T>, into: T[] = []): Promise<T[]> {
  for await (const value of iterable) into.push(value);
  return into;
}

export const searchesOf = (seen: { url: URL }[]) => seen.map(({ url }) => url.search);

/** Adds `pages`, which answers with each body or reply in turn, and fails a request past the last. */
export function usePages() {
  const mock = useMockApi();
  const toReply = (page) => (typeof page === 'function' ? (page as Reply) : reply(200, page));
  return { ...mock, pages: (...pages: unknown[]) => mock.answer(...pages.map(toReply), reply(418)) };
}
