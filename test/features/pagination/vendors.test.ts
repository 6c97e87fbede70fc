import { byCursor, byLink, byOffset, PaginationError } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { BASE_URL, reply } from '../../support/mock-api.js';
import { api, collect, pasted, readAll, refusalOf, usePages } from './support.js';

const { answer, pages } = usePages();
const ITEMS = [1, 2, 3, 4, 5].map((id) => ({ id: `id_${id}` }));
const linkTo = (page) => page && `${BASE_URL}/orders?page=${page}`;
const inQuery = (name) => (request) => request.url.searchParams.get(name);
const orAbsent = (items) => (items.length > 0 ? items : undefined);

/**
 * Each API's shape, by its own SDK or spec: where it `reads` a position, the `body` and `headers` of a page, and
 * the options that read it. `gaps` adds an empty page midway. `bare` is what pagination with no style says, or `true`
 * if it works, and `misguessed` marks the APIs whose parameter that message gets wrong.
 * Servers that can be run are in test/integration/servers.
 */
const VENDORS = {
  Slack: {
    reads: inQuery('cursor'),
    body: (channels, next) => ({ ok: true, channels, response_metadata: { next_cursor: next ?? '' } }),
    gaps: true,
    options: { style: byCursor({ next: 'response_metadata.next_cursor' }) },
    bare: 'response_metadata.next_cursor is set. Set style: byCursor',
  },
  Notion: {
    reads: ({ text }) => JSON.parse(text).start_cursor,
    body: (results, next) => ({ object: 'list', results, next_cursor: next ?? null, has_more: !!next }),
    request: { method: 'POST', json: { page_size: 2 } },
    options: { style: byCursor({ param: 'start_cursor', in: 'json' }) },
    bare: 'style has the right byCursor({ param, in })',
  },
  'Stripe v1': {
    reads: inQuery('starting_after'),
    tokens: ['id_2', 'id_4'],
    body: (data, next) => ({ object: 'list', url: '/v1/orders', data, has_more: !!next }),
    options: {
      style: byCursor({ param: 'starting_after', next: ({ data }) => data.at(-1).id, more: 'has_more' }),
    },
    bare: 'has_more is true. Set style: byCursor',
  },
  'has_more beside last_id': {
    reads: inQuery('after'),
    tokens: ['id_2', 'id_4'],
    body: (data, next) => ({ data, first_id: data[0].id, last_id: data.at(-1).id, has_more: !!next }),
    options: { style: byCursor({ param: 'after', next: 'last_id', more: 'has_more' }) },
    bare: 'has_more is true. Set style: byCursor',
  },
  'Stripe search': {
    reads: inQuery('page'),
    body: (data, next) => ({ object: 'search_result', data, has_more: !!next, next_page: next ?? null }),
    options: { style: byCursor({ param: 'page', next: 'next_page' }) },
    bare: 'next_page is set. Set style: byCursor',
  },
  'Stripe v2': {
    reads: inQuery('page'),
    body: (data, next) => ({ data, next_page_url: next ? `/v1/orders?page=${next}` : null }),
    options: { style: byLink({ next: 'next_page_url' }) },
    bare: 'next_page_url is set. Set style: byLink',
  },
  GitHub: {
    reads: inQuery('page'),
    body: (items) => items,
    headers: (next) => ({ link: `<${linkTo(next ?? 1)}>; rel="${next ? 'next' : 'first'}"` }),
    options: { style: byLink() },
    bare: 'Set style: byLink()',
  },
  'GitHub, wrapped': {
    reads: inQuery('page'),
    body: (runs) => ({ total_count: ITEMS.length, workflow_runs: runs }),
    headers: (next) => ({ link: `<${linkTo(next ?? 1)}>; rel="${next ? 'next' : 'prev'}"` }),
    options: { style: byLink() },
    bare: 'Set style: byLink()',
  },
  Google: {
    reads: inQuery('pageToken'),
    body: (books, next) => ({
      books: orAbsent(books),
      nextPageToken: next,
      nextSyncToken: next ? undefined : 's',
    }),
    gaps: true,
    options: { items: 'books', style: byCursor({ param: 'pageToken', next: 'nextPageToken' }) },
    bare: "nextPageToken is set. Set style: byCursor({ param: 'pageToken', next: 'nextPageToken' })",
  },
  Zendesk: {
    reads: inQuery('page[after]'),
    body: (tickets, next) => ({ tickets, meta: { has_more: !!next, after_cursor: next ?? 'stale' } }),
    options: {
      query: { 'page[size]': 2 },
      style: byCursor({ param: 'page[after]', next: 'meta.after_cursor', more: 'meta.has_more' }),
    },
    misguessed: true,
    bare: 'meta.after_cursor is set. Set style: byCursor',
  },
  'X v2': {
    reads: inQuery('pagination_token'),
    body: (data, next) => ({ data: orAbsent(data), meta: { result_count: data.length, next_token: next } }),
    gaps: true,
    options: { items: 'data', style: byCursor({ param: 'pagination_token', next: 'meta.next_token' }) },
    misguessed: true,
    bare: 'meta.next_token is set. Set style: byCursor',
  },
  'JSON:API': {
    reads: inQuery('page'),
    body: (data, next) => ({ data, included: [{ id: 'other' }], links: { next: linkTo(next) ?? null } }),
    request: { headers: { accept: 'application/vnd.api+json' } },
    options: { style: byLink({ next: 'links.next' }) },
    bare: 'links.next is set. Set style: byLink',
  },
  'JSON:API, with link objects': {
    reads: inQuery('page'),
    body: (data, next) => ({ data, links: { next: next && { href: linkTo(next) } } }),
    options: { style: byLink({ next: 'links.next' }) },
    bare: 'links.next is set. Set style: byLink',
  },
  OData: {
    reads: inQuery('page'),
    body: (value, next) => ({ '@odata.count': ITEMS.length, value, '@odata.nextLink': linkTo(next) }),
    gaps: true,
    options: { style: byLink({ next: '@odata.nextLink' }) },
    bare: '@odata.nextLink is set. Set style: byLink',
  },
  Sentry: {
    reads: inQuery('page'),
    body: (items) => items,
    headers: (next) => ({ link: `<${linkTo(next ?? 'later')}>; rel="next"; results="${!!next}"` }),
    options: { style: byLink() },
    bare: 'Set style: byLink()',
  },
  Airtable: {
    reads: inQuery('offset'),
    body: (records, offset) => ({ records, offset }),
    options: { style: byCursor({ param: 'offset', next: 'offset' }) },
    bare: "Set style: byCursor({ param: 'offset', next: 'offset' })",
  },
  Jira: {
    reads: inQuery('startAt'),
    tokens: ['2', '4'],
    body: (values, next) => ({ startAt: 0, total: ITEMS.length, isLast: !next, values }),
    options: { style: byOffset({ param: 'startAt' }) },
    bare: "isLast is false. Set style: byOffset({ param: 'startAt' })",
  },
  "Jira's issue search": {
    reads: inQuery('nextPageToken'),
    body: (issues, nextPageToken) => ({ issues, nextPageToken, isLast: !nextPageToken }),
    options: { items: 'issues', style: byCursor({ param: 'nextPageToken', next: 'nextPageToken' }) },
    bare: 'nextPageToken is set. Set style: byCursor',
    misguessed: true,
  },
  'a cursor in a header': {
    reads: inQuery('cursor'),
    body: (items) => items,
    headers: (next) => ({ 'x-next-cursor': next ?? '' }),
    options: { style: byCursor({ next: (_, { headers }) => headers.get('x-next-cursor') }) },
    bare: "Set style: byCursor({ param: 'cursor', next: (_, { headers }) => headers.get('x-next-cursor') })",
  },
  'a list of links': {
    reads: inQuery('page'),
    body: (orders, next) => ({ orders, links: [{ rel: next ? 'next' : 'first', href: linkTo(next ?? 1) }] }),
    options: { style: byLink({ next: 'links' }) },
    bare: "Set style: byLink({ next: 'links' })",
  },
  Laravel: {
    reads: inQuery('cursor'),
    body: (data, next) => ({ data, next_cursor: next ?? null, next_page_url: linkTo(next) ?? null }),
    options: {},
    bare: true,
  },
};

function serveAs({ reads, body, headers, gaps, tokens = ['c1', 'c2', 'c3'] }) {
  const slices = [ITEMS.slice(0, 2), ...(gaps ? [[]] : []), ITEMS.slice(2, 4), ITEMS.slice(4)];
  answer((request) => {
    const index = tokens.indexOf(reads(request)) + 1;
    const next = index < slices.length - 1 ? tokens[index] : undefined;
    return Response.json(body(slices[index], next), { headers: headers?.(next) });
  });
}

describe.each(Object.entries(VENDORS))('%s', (_name, vendor) => {
  const options = { ...vendor.request, ...vendor.options };

  test('is read whole with its style', async () => {
    serveAs(vendor);
    expect(await readAll(options)).toEqual(ITEMS);
  });

  test('resumes after each page', async () => {
    serveAs(vendor);
    const done = [];
    for (const { items, next } of await collect(api.paginate('orders', options).pages())) {
      done.push(...items);
      expect([...done, ...(next === null ? [] : await readAll({ ...options, from: next }))]).toEqual(ITEMS);
    }
  });

  test('with no style, is read whole or names the style to set', async () => {
    serveAs(vendor);
    if (vendor.bare === true) expect(await readAll(vendor.request)).toEqual(ITEMS);
    else expect(await refusalOf(readAll(vendor.request))).toContain(vendor.bare);
  });
});

describe('the style that an error suggests', () => {
  const advised = Object.entries(VENDORS).filter(([, { bare }]) => `${bare}`.includes('Set style'));

  async function follow(vendor) {
    serveAs(vendor);
    const { style: _, ...options } = { ...vendor.request, ...vendor.options };
    const message = await refusalOf(readAll(options));
    return { message, reading: readAll({ ...options, ...pasted(message) }) };
  }

  test.each(advised.filter(([, { misguessed }]) => !misguessed))('reads %s whole', async (_name, vendor) => {
    expect(await (await follow(vendor)).reading).toEqual(ITEMS);
  });

  test.each(advised.filter(([, { misguessed }]) => misguessed))(
    'is called a guess for %s, and fails',
    async (_name, vendor) => {
      const { message, reading } = await follow(vendor);
      expect(await refusalOf(reading)).toContain('seen before');
      expect(message).toContain('Its param is a guess');
    },
  );
});

test("Jira's assignable users, which it filters after it slices, come once each", async () => {
  const users = Array.from({ length: 1000 }, (_, id) => ({ id, assignable: id < 20 || id % 333 === 0 }));
  const assignable = (some) => some.filter((user) => user.assignable);
  answer(({ url: { searchParams } }) => {
    const startAt = Number(searchParams.get('startAt'));
    return Response.json(assignable(users.slice(startAt, startAt + Number(searchParams.get('maxResults')))));
  });
  const style = byOffset({
    param: 'startAt',
    step: 50,
    more: (_, { position }) => Number(position) + 50 < 1000,
  });
  expect(await readAll({ query: { maxResults: 50 }, style })).toEqual(assignable(users));
});

test("GitHub's 204 is an empty list", async () => {
  pages(reply(204));
  expect(await readAll({ style: byLink() })).toEqual([]);
});

test("GitHub's cap on a search fails pagination", async () => {
  pages(
    reply(
      200,
      { total_count: 1001, incomplete_results: false, items: [1] },
      { link: `<${linkTo(2)}>; rel="next"` },
    ),
    reply(
      200,
      { total_count: 1001, incomplete_results: false, items: [2] },
      { link: `<${linkTo(1)}>; rel="prev"` },
    ),
  );
  expect(await refusalOf(readAll({ style: byLink() }))).toMatch(/total_count is above the 2 items.*Narrow/);
});

test("Slack's failure under a 200 is no last page", async () => {
  pages(VENDORS.Slack.body([1], 'c1'), { ok: false, error: 'invalid_cursor' });
  const reading = readAll({ ...VENDORS.Slack.options, items: 'channels' });
  await expect(reading).rejects.toThrow(PaginationError);
  await expect(reading).rejects.toMatchObject({ cause: { error: 'invalid_cursor' } });
});

describe.each([undefined, 'has_more'])("Notion's cap, with more: %s", (more) => {
  test.each([0, 1])('fails pagination at its end when page %i shows it', async (index) => {
    const bodies = [VENDORS.Notion.body([1], 'c1'), VENDORS.Notion.body([2], undefined)];
    bodies[index].request_status = { type: 'incomplete', incomplete_reason: 'query_result_limit_reached' };
    const seen = pages(...bodies);
    const style = byCursor({ param: 'start_cursor', in: 'json', more });
    expect(await refusalOf(readAll({ method: 'POST', style }))).toContain('incomplete. Narrow the query');
    expect(seen).toHaveLength(2);
  });
});
