import * as is from '../../base/checks.js';
import { problem } from './problem.js';
import type { Resolver } from './resolver.js';

export interface PaginatedOptions {
  /** @default 20 */
  pageSize?: number;
}

/**
 * A resolver that serves `items` as `{ data, next_cursor }`, which `paginate` reads with no options.
 * A malformed cursor gets a 400 problem.
 * @throws TypeError that names a bad argument.
 */
export function paginated(items: readonly unknown[], options: PaginatedOptions = {}): Resolver {
  is.check('items', items, ['an array', Array.isArray]);
  const { pageSize = 20 } = is.checkAll('paginated: ', options, { pageSize: is.countAbove0 });

  return ({ request }) => {
    const cursor = new URL(request.url).searchParams.get('cursor');
    const start = cursor === null ? 0 : Number(cursor.match(/^after-(\d+)$/)?.[1]);
    if (Number.isNaN(start)) return problem(400, { title: 'The cursor is malformed' })();
    const end = start + pageSize;
    const next = end < items.length ? `after-${end}` : null;
    return Response.json({ data: items.slice(start, end), next_cursor: next });
  };
}
