import { createClient, memoryStore } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();

const WAYS = {
  'a call': (api, path, options) => api.post(path, options),
  'an intent': (api, path, options) => api.post(path, { ...options, intent: 'once' }),
  async 'an entry'(api, path, options) {
    const outbox = createOutbox(api);
    await outbox.add('POST', path, options);
    await outbox.flush();
  },
};

describe.each(Object.keys(WAYS))('%s', (way) => {
  function send(path: string, options: object, client = {}) {
    const store = { store: memoryStore(), scope: 'acme', idempotency: { retention: 86_400_000 } };
    return WAYS[way](createClient({ baseUrl: BASE_URL, ...store, ...client }), path, options);
  }

  const defaults = { query: { v: 2, page: { size: 10 }, tag: ['a', 'b'] } };

  test.each([
    ['f/{+p}', { params: { p: 'ü/%2e%2e/a?b\\c' } }, {}, '/f/%C3%BC/%252e%252e/a%3Fb%5Cc'],
    ['{+p}', { params: { p: '//other.test/a' } }, {}, '/other.test/a'],
    ['f/{+p}', { params: { p: '.env/{id}/...' } }, {}, '/f/.env/%7Bid%7D/...'],
    ['f/{+p}', { params: { p: 0 } }, {}, '/f/0'],
    ['f?q={"a":1}', {}, {}, '/f?q={%22a%22:1}'],
    ['f', { query: { q: '{id}' } }, {}, '/f?q=%7Bid%7D'],
    ['f', { query: { a: [null, 0, null] } }, { arrayFormat: 'comma' }, '/f?a=,0,'],
    ['f', { query: { a: [null, 'x'] } }, { arrayFormat: 'indices' }, '/f?a%5B0%5D=&a%5B1%5D=x'],
    ['f', { query: { page: undefined, tag: [] } }, defaults, '/f?v=2'],
    ['f?v=3', { query: { page: undefined, tag: 'c' } }, defaults, '/f?v=3&tag=c'],
    ['f?tag=c', { query: { 'page[size]': 5, v: null } }, defaults, '/f?tag=c&page%5Bsize%5D=5'],
    ['f?ids[0]=9', {}, { arrayFormat: 'indices', query: { ids: [1, 2] } }, '/f?ids[0]=9'],
    ['f?ids[]=9', {}, { query: { ids: [1, 2] } }, '/f?ids[]=9'],
    ['f?page[number]=2', {}, { query: { page: { size: 5 } } }, '/f?page%5Bsize%5D=5&page[number]=2'],
  ])('sends %s with %j on a client with %j as %s', async (path, options, client, target) => {
    const seen = answer(reply(204));
    await send(path, options, client);
    expect(seen.map(({ url }) => url.href)).toEqual([BASE_URL + target]);
  });

  test.each([
    ['f/{+p}', { params: { p: 'a/..' } }, /^params\.p /],
    ['f/{+p}', { params: { p: './a' } }, /^params\.p /],
    ['f/{+p}', { params: { p: '/' } }, /^params\.p /],
    ['f/{+p}', {}, /^params\.p /],
    ['f{/p}', { params: { p: 'a' } }, /^path has \{\/p\}/],
    ['f/{p*}', { params: { p: 'a' } }, /^path has \{p\*\}/],
    ['f{?page}', {}, /^path has \{\?page\}/],
    ['f{#part}', {}, /^path has \{#part\}/],
    ['f', { form: { lines: [{ note: null }] } }, /^form\.lines\[0\]\[note\] is null\. Use ''/],
    ['f', { form: { tags: ['a', null] } }, /^form\.tags is null/],
    ['f', { json: [[{ seen: new Set([1]) }]] }, /type Set.*FormData/],
    ['f', { json: { user: new (class Tags extends Map {})() } }, /type Map/],
    ['f', { json: { notes: 'a'.repeat(100_000), scan: new File(['a'], 'a') } }, /type File/],
  ])('rejects row %# (%s) unsent', async (path, options, message) => {
    const seen = answer(reply(204));
    const error = await failureOf(send(path, options));
    expect(error).toBeInstanceOf(TypeError);
    expect(error.message).toMatch(message);
    expect(seen).toEqual([]);
  });
});
