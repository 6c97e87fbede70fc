import { byCursor, byLink, byOffset, byPage } from 'surefetch';
import { expect, test } from 'vitest';
import { BASE_URL, reply } from '../../support/mock-api.js';
import { readAll, refusalOf, usePages } from './support.js';

const { pages } = usePages();

const ENDS = null;
const data = [1];
const withHeaders = (headers, body: unknown = { data }, status = 200) => reply(status, body, headers);
const linked = (page, body) => withHeaders({ link: `<?page=${page}>; rel="next"` }, body);
const CURSOR = { data, next_cursor: 'a' };
const LINK = { style: byLink() };
const OFFSET = { style: byOffset() };
const PAGE = { style: byPage() };
const MORE = { style: byCursor({ next: 'meta.after_cursor', more: 'meta.has_more' }) };

/** Pages of two items, one for each total, that a cursor leads through. */
const byTotals = (totals, end: object = { next_cursor: null }) =>
  totals.map((total, index) => ({
    data: [1, 2],
    total,
    ...(index < totals.length - 1 ? { next_cursor: `c${index}` } : end),
  }));

/** What the error must say, or `ENDS`; the pages in turn; and the options. */
// biome-ignore format: a table
const SHAPES: Record<string, [string | null, unknown[], object?][]> = {
  flags: [
    ['hasNextPage is true. Set style: byCursor', [{ data, hasNextPage: true }]],
    ["byCursor({ param: 'starting_after', next: (body) => body.data.at(-1).id, more: 'has_more' })", [{ data, has_more: true }]],
    ['IsTruncated is true', [{ data, IsTruncated: true }]],
    ['has_more is true', [{ data, has_more: true, next_cursor: null }]],
    ['has_more is true', [{ data, has_more: 1 }]],
    ['hasMore is true', [{ data, hasMore: 'true' }]],
    ['more_items_in_collection is true', [{ data, additional_data: { pagination: { more_items_in_collection: true } } }]],
    ['x-has-more is true', [withHeaders({ 'X-Has-More': 'True' })]],
    ['isLast is false. Set style: byOffset() or byPage()', [{ values: data, isLast: false }]],
    ["isLastPage is false. Set style: byOffset({ param: 'start' })", [{ values: data, start: 0, isLastPage: false }]],
    ['last is false. Set style: byPage({ first: 0 })', [{ content: data, number: 0, last: false }]],
    ['done is false', [{ records: data, done: false }]],
    ['end_of_stream is false', [{ tickets: data, end_of_stream: false }]],
    ['paging.is_end is false', [{ data, paging: { is_end: false } }]],
    ['list_complete is false', [{ keys: data, list_complete: false }]],
    ['isLast is false', [{ values: [], isLast: false }], OFFSET],
    [ENDS, [{ data, has_more: false }]],
    [ENDS, [{ values: data, isLast: true }]],
    [ENDS, [{ data, no_more: true, filters: { baltimore: true, done: false } }]],
    [ENDS, [{ data, features: { nextDayPayout: true }, descriptions_truncated: true }]],
    [ENDS, [{ data, has_previous_page: true, has_more_before: true, first: false }]],
    [ENDS, [{ data: [{ has_more: true, next: 'a', total: 9, done: false }] }]],
  ],
  'cursors and links': [
    ["nextPageToken is set. Set style: byCursor({ param: 'pageToken', next: 'nextPageToken' })", [{ data, nextPageToken: 'a' }]],
    ["byCursor({ param: 'NextToken', next: 'NextToken' })", [{ data, NextToken: 'a' }]],
    ["paging.after is set. Set style: byCursor({ param: 'after', next: 'paging.after' })", [{ data, paging: { after: 7 } }]],
    ['ContinuationToken is set. Set style: byCursor', [{ data, ContinuationToken: 'a' }]],
    ["byCursor({ param: 'offset', next: 'offset' })", [{ records: data, offset: 'itrA/recB' }]],
    ["byCursor({ param: 'cursor', next: 'cursor' })", [{ items: data, cursor: 'c', links: [] }]],
    ["next: 'LastEvaluatedKey', in: 'json' })", [{ Items: data, LastEvaluatedKey: { id: { S: 'a' } } }]],
    ["byCursor({ param: 'after', next: 'paging.next.after' })", [{ data, paging: { next: { after: 'a' } } }]],
    ["byCursor({ param: 'cursor', next: 'cursor', more: 'has_more' }). Its param is a guess", [{ data, cursor: 'c', has_more: true }]],
    ["byCursor({ param: 'NextToken', next: 'NextToken' })", [{ data, NextToken: 'a', truncated: true }]],
    ["byCursor({ param: 'after', next: 'pageInfo.endCursor', more: 'pageInfo.hasNextPage' })", [{ data, pageInfo: { endCursor: 'c', hasNextPage: true } }]],
    ["param: 'variables.after', next: 'pageInfo.endCursor', in: 'json' }). Its param is a guess", [{ data, pageInfo: { endCursor: 'c' } }], { method: 'POST', json: { query: '{ orders }' } }],
    ['metadata.continue is set', [{ items: data, metadata: { continue: 'c' } }]],
    ['Marker is set', [{ Users: data, Marker: 'm' }]],
    ['bookmark is set', [{ docs: data, bookmark: 'b' }]],
    ['_scroll_id is set', [{ data, _scroll_id: 's' }]],
    ['next_max_id is set', [{ data, next_max_id: 7 }]],
    ["next is set. Set style: byLink({ next: 'next' })", [{ data, next: '/orders?page=2' }]],
    ["byLink({ next: 'links' })", [{ items: data, links: [{ rel: 'self', href: '/a' }, { rel: 'next', href: '/b' }] }]],
    ["byLink({ next: 'link' })", [{ entry: data, link: [{ relation: 'next', url: '/b' }] }]],
    ["byLink({ next: '_links.next' })", [{ data, _links: { next: { href: '/b' } } }]],
    ["byLink({ next: 'meta.pagination.links.next' })", [{ data, meta: { pagination: { links: { next: '/b' } } } }]],
    ["byLink({ next: 'next_page' })", [{ tickets: data, next_page: `${BASE_URL}/b`, count: 250 }], MORE],
    ["byCursor({ param: 'page', next: (_, { headers }) => headers.get('x-next-page') })", [withHeaders({ 'X-Next-Page': '2' })]],
    ['x-ms-continuation is set', [withHeaders({ 'x-ms-continuation': 'c' })]],
    ['nextPageToken is set', [CURSOR, { data, nextPageToken: 'b' }]],
    [ENDS, [{ data, next: null, after: '', links: { next: { href: null } } }]],
    [ENDS, [{ data, next_cursor: null, next: 'a', total: 9 }]],
    [ENDS, [{ items: data, nextSyncToken: 's', newStartPageToken: '7', '@odata.deltaLink': '/d' }]],
    [ENDS, [{ data, next_billing_date: '2031-01-01', nextPollMs: 500, retry_after: 5, created_after: '2030' }]],
    [ENDS, [{ data, customer: { plan: { next_invoice: 'a', total: 9 } }, filters: { after: 'x', afternoon: 'x' } }]],
    [ENDS, [{ data, prev_cursor: 'p', before: 'p', start_cursor: 'p', last_id: 'i' }]],
    [ENDS, [{ entries: data, cursor: 'c', has_more: false }]],
    [ENDS, [{ data, pageInfo: { endCursor: 'c', hasNextPage: false } }]],
    [ENDS, [{ tickets: data, after_cursor: 'c', end_of_stream: true }]],
    [ENDS, [{ data, cursor: { next: null, prev: 'p' } }]],
    [ENDS, [{ data, offset: 0, limit: 20 }]],
    [ENDS, [{ data, offset: '20', cursor: '0' }]],
    [ENDS, [{ data, after: '2030' }], { query: { after: '2030' } }],
    [ENDS, [CURSOR, { data, cursor: 'a', end_cursor: 'b' }]],
    [ENDS, [CURSOR, { data: [], next_cursor: 'a', has_more: false }]],
    [ENDS, [{ data, paging: { cursors: { before: 'a', after: 'b' } } }], { style: byLink({ next: 'paging.next' }) }],
    [ENDS, [{ items: data, links: [{ rel: 'self', href: '/a' }] }]],
    [ENDS, [{ tickets: data }], MORE],
    [ENDS, [withHeaders({ 'x-next-page': '', 'x-nextjs-cache': 'HIT', 'x-middleware-next': '1', 'retry-after': '1' })]],
    [ENDS, [withHeaders({ link: '<?cursor=b>; rel="next"; results="false"' })]],
    [ENDS, [withHeaders({ link: '<?cursor=b>; rel="next"; results="false"' })], LINK],
    [ENDS, [withHeaders({ link: '</b>; rel="next"; anchor="/chapters/1"' })], LINK],
    ['Set style: byLink()', [withHeaders({ link: '</b>; rel="next"; anchor="/v1/orders"' })]],
  ],
  'bare arrays': [
    ['bare array, which has no member for the style to read. Set style: byOffset(), byPage() or byLink(), or use get', [data]],
    ['bare array', [[]]],
    ['bare array', [CURSOR, data]],
    ['bare array', [withHeaders({ 'X-Total-Count': '1' }, data)]],
    ['bare array', [data], { total: 'estimate' }],
    ['bare array', [data], { from: 'a' }],
    ['bare array', [data], { style: byCursor({ param: 'after', next: 'last', in: 'json' }), method: 'POST' }],
    ['bare array', [data], { style: byCursor({ next: (body) => body.at(-1), more: 'has_more' }) }],
    ['bare array', [data], { style: byLink({ next: 'next' }) }],
    ['bare array', [data], { style: byOffset({ more: 'has_more' }) }],
    ['bare array', [data], { style: byPage({ more: 'has_more' }) }],
    ['Set style: byLink()', [linked(2, data)]],
    [ENDS, [data], LINK],
    [ENDS, [data, []], { style: byCursor({ next: (body) => body.at(-1) }) }],
  ],
  'counts of what remains': [
    ['remainingCount is 40. Set style', [{ nodes: data, remainingCount: 40 }]],
    ['metadata.remainingItemCount is 1', [{ items: data, metadata: { remainingItemCount: 1 } }]],
    ['items_left is 3', [{ data, items_left: '3' }], LINK],
    ['remaining is 3. Narrow', [CURSOR, { data, next_cursor: null, remaining: 3 }]],
    ['pages_remaining is 2', [{ data, pages_remaining: 2 }], { from: 'a' }],
    ['x-remaining-count is 2', [withHeaders({ 'X-Remaining-Count': '2' })]],
    [ENDS, [{ data, remainingCount: 0 }]],
    [ENDS, [{ data, remainingCount: 40 }], { total: 'estimate' }],
    [ENDS, [withHeaders({ 'X-RateLimit-Remaining': '59' }, { data, quota_remaining: 9, rate: { remaining: 9 } })]],
  ],
  'totals on one page': [
    ['total is above the 1 items seen. Set style: byOffset() or byPage()', [{ data, total: 2 }]],
    ['meta.totalCount is above', [{ data, meta: { totalCount: '2' } }]],
    ['totalDocs is above', [{ data, totalDocs: 2 }]],
    ['@odata.count is above', [{ data, '@odata.count': 2 }]],
    ['meta.total-count is above', [{ data, meta: { 'total-count': 2 } }]],
    ['total_orders is above', [{ data, count: 1, total_orders: 2 }]],
    ['meta.pagination.total is above the 1 items seen. Set style: byPage()', [{ data, meta: { pagination: { page: 1, total: 2 } } }]],
    ['hits.total is above', [{ hits: { total: { value: 2 }, hits: data } }], { items: 'hits.hits' }],
    ['total_pages is above the 1 pages seen', [{ data, total_pages: 2 }]],
    ['x-total-count is above', [withHeaders({ 'X-Total-Count': '2' })]],
    ['x-wp-totalpages is above', [withHeaders({ 'X-WP-TotalPages': '2' })]],
    ['content-range is above', [withHeaders({ 'Content-Range': '0-0/50000' }, data, 206)]],
    ['content-range is above', [withHeaders({ 'Content-Range': 'items 0-0/2' })]],
    ['its status is 206', [withHeaders({ 'Content-Range': '0-0/*' }, data, 206)]],
    [ENDS, [withHeaders({ 'Content-Range': '0-0/1' }, { data }, 206)]],
    [ENDS, [withHeaders({ 'Content-Range': '0-0/*', 'x-ratelimit-total': '60', 'x-total-time': '12' })]],
    [ENDS, [{ data, total: 1, total_pages: 1, total_views: 900 }]],
    [ENDS, [{ data: [], total: 0, total_pages: 1 }]],
    [ENDS, [{ data, summary: { total: 4950 }, total: '49.50', total_amount: 4950 }]],
    [ENDS, [{ data, count: 50 }], { query: { count: 50 } }],
    [ENDS, [{ data, total: 9 }], { total: 'estimate' }],
  ],
  'totals over several pages': [
    ['total_count is above the 2 items seen. Narrow', [linked(2, { data, total_count: 3 }), { data, total_count: 3 }], LINK],
    ['total_count is above', [linked(2, { data, total_count: 2500 }), { data, total_count: 2501 }], LINK],
    ['@odata.count is above', [linked(2, { data, '@odata.count': 2500 }), { data }], LINK],
    ['total_pages is above the 2 pages', [linked(2, { data, total_pages: 3 }), { data, total_pages: 3 }], LINK],
    ['at page 9, but the total is 25', [linked(9, { data, total: 25 }), { data, total: 25 }], { ...LINK, from: `${BASE_URL}/orders?page=8` }],
    ['total is above the 4 items', byTotals([9, 9])],
    ['total is above the 20 items', byTotals([26, 28, 26, 29, 26, 28, 26, 29, 27, 28])],
    ['total is above the 6 items', byTotals([20, 14, 9])],
    ['total is above the 3 items', [linked(2, { data, total: 6 }), linked(3, { data, total: 4 }), { data, total: 6 }], LINK],
    ['total is above the 1 items seen. Check `param`', [{ ...CURSOR, total: 53 }, { data: [], total: 0 }]],
    ['fell from 53 to 0, so the server may take "offset" for a filter', [{ data, total: 53 }, { data: [], total: 0 }], OFFSET],
    ['may take "page" for a filter', [{ data, count: 53 }, { data: [], count: 0 }], PAGE],
    ['is 4, but the page at offset=2 is empty', [{ data: [1, 2], total: 4 }, { data: [], total: 4 }], OFFSET],
    ['is 4, but the page at offset=2 is empty', [{ data: [1, 2], total: 4 }, { data: [] }], OFFSET],
    ['is 4, but the page at offset=2 is empty', [{ data: [], total: 4 }], { ...OFFSET, from: '2' }],
    ['is 4, but the page at page=2 is empty', [{ data: [1, 2], total: 4 }, { data: [], total: 4 }], PAGE],
    ['total_pages is above the 1 pages', [{ data, total_pages: 2 }, { data: [], total_pages: 2 }], PAGE],
    ['fell from 5 to 4', [{ data: [1, 2], total: 5 }, { data: [4, 5], total: 4 }], OFFSET],
    ['fell from 3 to 2', [{ data: [1, 2], total: 3 }, { data: [], total: 2 }], PAGE],
    ['fell from 5 to 4', [withHeaders({ 'x-total': '5' }, [1, 2]), withHeaders({ 'x-total': '4' }, [4, 5])], OFFSET],
    [ENDS, [linked(2, { data, total: 2 }), { data, total: 3 }], LINK],
    [ENDS, [linked(2, { data, total: 9 }), { data, total: 9 }], { ...LINK, total: 'estimate' }],
    [ENDS, [linked(9, { data, total: 9 }), { data, total: 9 }], { ...LINK, query: { page: 8 } }],
    [ENDS, byTotals([4, 9])],
    [ENDS, byTotals([9, 4])],
    [ENDS, byTotals([7, 9, 8])],
    [ENDS, byTotals([5, 5])],
    [ENDS, byTotals([4, 9], {})],
    [ENDS, byTotals([5, 5], {})],
    [ENDS, byTotals([9, 9]), { style: byCursor({ next: (body) => body.next_cursor }) }],
    [ENDS, [{ data: [1, 2], count: 2 }, { data: [3], count: 1 }, { data: [], count: 0 }], OFFSET],
    [ENDS, [{ data: [1, 2], total: 3 }, { data: [3, 4], total: 4 }, { data: [], total: 0 }], OFFSET],
    [ENDS, [{ data: [1, 2], total: 3 }, { data: [3], total: 3 }, { data: [], total: 2 }], OFFSET],
    [ENDS, [{ data: [1, 2], total: 9 }, { data: [3], total: 7 }, { data: [], total: 7 }], { ...OFFSET, total: 'estimate' }],
    [ENDS, [{ data, estimatedTotalHits: 9, total_tokens: 70 }, { data: [], estimatedTotalHits: 9 }], OFFSET],
    [ENDS, [{ data, total: 9 }, { data: [], total: 9 }], { ...OFFSET, query: { offset: 8 } }],
    [ENDS, [{ data: [], total: 9 }], { ...PAGE, from: '4' }],
  ],
  'failures under a 200': [
    ['See `status`', [CURSOR, { status: 'error', message: 'Busy', data: null }]],
    ['See `error`', [CURSOR, { data: [], error: { code: 'timeout' } }]],
    ['See `error`', [CURSOR, { data: [], error: { message: 'Busy' }, meta: { has_more: false } }]],
    ['See `error`', [{ data }, { data: [], error: true }], OFFSET],
    ['See `error_message`', [CURSOR, { data: [], status: 'OVER_QUERY_LIMIT', error_message: 'Busy' }]],
    ['See `errcode`', [CURSOR, { data: [], errcode: 45009 }]],
    ['See `code`', [linked(2, { data }), { data: null, code: 503 }], LINK],
    ['incomplete_results says incomplete', [{ items: data, total_count: 1, incomplete_results: true }], LINK],
    [ENDS, [CURSOR, { data: [], status: 'success', code: 200, error: null, errors: {} }]],
    [ENDS, [CURSOR, { data: [], errcode: 0, errmsg: 'ok' }]],
    [ENDS, [CURSOR, { data: null, error: { code: 'ok', message: '', log_id: 'a1' } }]],
    [ENDS, [{ data: [], status: 'failed' }], { query: { status: 'failed' } }],
    [ENDS, [{ data, status: 'incomplete' }], { query: { status: 'incomplete' } }],
  ],
};

const rows = Object.entries(SHAPES).flatMap(([kind, shapes]) =>
  shapes.map(([says, bodies, options], index) => ({
    title: `${kind}, row ${index + 1}`,
    says,
    bodies,
    options,
  })),
);

test.each(rows.filter(({ says }) => says !== ENDS))(
  '$title fails with $says',
  async ({ says, bodies, options }) => {
    const seen = pages(...bodies);
    expect(await refusalOf(readAll(options))).toContain(says);
    expect(seen).toHaveLength(bodies.length);
  },
);

test.each(rows.filter(({ says }) => says === ENDS))('$title is a whole list', async ({ bodies, options }) => {
  const seen = pages(...bodies);
  await readAll(options);
  expect(seen).toHaveLength(bodies.length);
});
