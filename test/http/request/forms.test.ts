import { runInNewContext } from 'node:vm';
import { createClient } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, QUICK, reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();
const api = createClient({ baseUrl: BASE_URL, retry: QUICK });

const readable = (encoded: string) => encoded.replace(/%5B|%5D/g, decodeURIComponent);

const cycle = { inner: {} };
cycle.inner = cycle;

describe.each(['form', 'query'])('%s', (option) => {
  async function sent(fields, arrayFormat?) {
    const seen = answer(reply(204));
    await api.extend({ arrayFormat }).post('orders', { [option]: fields });
    return readable(option === 'form' ? seen[0].text : seen[0].url.search.slice(1));
  }

  test.each([
    [undefined, 'tag=a&tag=b&in[id]=1&in[id]=2'],
    ['repeat', 'tag=a&tag=b&in[id]=1&in[id]=2'],
    ['brackets', 'tag[]=a&tag[]=b&in[id][]=1&in[id][]=2'],
    ['indices', 'tag[0]=a&tag[1]=b&in[id][0]=1&in[id][1]=2'],
    ['comma', 'tag=a,b&in[id]=1,2'],
  ])('with arrayFormat %s, arrays are %s, and objects in one get indices', async (arrayFormat, expected) => {
    expect(await sent({ tag: ['a', undefined, 'b'], none: [], in: { id: [1, 2] } }, arrayFormat)).toBe(
      expected,
    );
    expect(await sent({ lines: [{ qty: 1 }, 'x'] }, arrayFormat)).toBe('lines[0][qty]=1&lines[1]=x');
  });

  test.each([
    [{ a: { b: { c: false, d: 0, e: '', g: undefined } }, h: {} }, 'a[b][c]=false&a[b][d]=0&a[b][e]='],
    [
      { at: { gte: new Date(0) }, id: 2n ** 63n },
      'at[gte]=1970-01-01T00%3A00%3A00.000Z&id=9223372036854775808',
    ],
    [{ 'a&b': { 'c=d': 'e,f&g' } }, 'a%26b[c%3Dd]=e%2Cf%26g'],
    [{ 'created[gte]': 5, 'tag[]': ['a', 'b'] }, 'created[gte]=5&tag[]=a&tag[]=b'],
    [{ grid: [[1, 2], [3]] }, 'grid[0][]=1&grid[0][]=2&grid[1][]=3'],
    [{ a: Object.assign(Object.create(null), { b: 1 }), c: runInNewContext('({ d: 2 })') }, 'a[b]=1&c[d]=2'],
    [new URLSearchParams('a=1&a=2'), 'a=1&a=2'],
  ])('%o is sent as %s', async (fields, expected) => {
    expect(await sent(fields, 'brackets')).toBe(expected);
  });

  test.each([
    ['a bracket in a nested name', { a: { 'x][admin': 'SECRET' } }, '.a has a name'],
    ['an empty nested name', { a: { '': 'SECRET' } }, '.a has a name'],
    ['a blank nested name', { a: [{ ' ': 'SECRET' }] }, '.a[0] has a name'],
    ['a comma in a list of commas', { a: ['SECRET,2'] }, '.a has an item with a comma'],
    ['a file', { a: { b: new Blob(['SECRET']) } }, '.a[b] must be'],
    ['a Set', { a: new Set(['SECRET']) }, '.a must be'],
    [
      'an instance of a class',
      {
        a: new (class Money {
          cents = 5;
        })(),
      },
      '.a must be',
    ],
    ['Infinity', { a: [Infinity] }, '.a must be'],
    ['a cycle', cycle, ' is nested more than 32 deep'],
  ])('refuses %s, with nothing sent', async (_, fields, words) => {
    const seen = answer(reply(204));
    const error = await failureOf(api.post('orders', { [option]: fields, arrayFormat: 'comma' }));
    expect(error).toBeInstanceOf(TypeError);
    expect(error.message).toContain(option + words);
    expect(error.message).not.toContain('SECRET');
    expect(seen).toEqual([]);
  });
});

test.each([
  ['comma', ['x', null, '1'], 'a=x,,1'],
  ['comma', [null, 'x', null], 'a=,x,'],
  ['indices', ['x', null, '1'], 'a[0]=x&a[1]=&a[2]=1'],
  ['repeat', ['x', null, '1'], 'a=x&a=1'],
  ['brackets', ['x', null, '1'], 'a[]=x&a[]=1'],
  ['repeat', [{ b: 1 }, null, { b: 2, c: null }], 'a[0][b]=1&a[1]=&a[2][b]=2'],
])('under %s, the query array %j is sent as %s', async (arrayFormat, a, expected) => {
  const seen = answer(reply(204));
  await api.get('orders', { query: { a }, arrayFormat });
  expect(readable(seen[0].url.search.slice(1))).toBe(expected);
});

test.each([
  [{ note: null }, 'repeat', 'form.note'],
  [{ metadata: { order: null } }, 'indices', 'form.metadata[order]'],
  ...['repeat', 'brackets', 'indices', 'comma'].map((format) => [{ tag: ['a', null] }, format, 'form.tag']),
])('the null in the form %j is a TypeError under %s, with nothing sent', async (form, arrayFormat, name) => {
  const seen = answer(reply(204));
  const error = await failureOf(api.post('orders', { form, arrayFormat }));
  expect(error).toBeInstanceOf(TypeError);
  expect(error.message).toContain(name);
  expect(error.message).toContain("Use '' to clear a field, or undefined to omit it");
  expect(seen).toEqual([]);
});

test('a form is URL-encoded once, so a retry sends what the first attempt did', async () => {
  const form = { to: { name: 'Zoë Lee' } };
  const seen = answer((request) => {
    form.to.name = 'changed';
    return reply(503)(request);
  }, reply(204));
  await api.put('orders/1', { form });
  expect(seen.map(({ text }) => text)).toEqual(Array(2).fill('to%5Bname%5D=Zo%C3%AB+Lee'));
  expect(seen[1].headers.get('content-type')).toBe('application/x-www-form-urlencoded;charset=UTF-8');
});

test.each([
  ['POST', { form: {}, json: {} }, 'json and form cannot both be set'],
  ['POST', { form: {}, body: '' }, 'form and body cannot both be set'],
  ['POST', { form: 'a=1' }, 'form must be an object of fields'],
  ['POST', { form: new FormData() }, 'FormData goes in body'],
  ['POST', { form: Promise.resolve({ a: 1 }) }, 'form must be an object of fields'],
  ['GET', { form: { a: 1 } }, 'A GET cannot have'],
])('a %s with %o is refused', async (method, options, words) => {
  await expect(api.request(method, 'orders', options)).rejects.toThrow(words);
});

test('a form belongs on a call', () => {
  expect(() => api.extend({ form: {} })).toThrow('form belongs on a call');
});

describe('a multipart form under a key', () => {
  async function send(note: string, content: string) {
    const seen = answer(reply(204));
    const body = new FormData();
    body.append('note', note);
    body.append('file', new File([content], 'a.txt'));
    await api.post('receipts', { body, idempotencyKey: 'k' });
    const [{ headers, bytes }] = seen;
    const boundary = headers.get('content-type').split('boundary=')[1];
    return { boundary, parsed: await new Response(bytes, { headers }).formData() };
  }

  test.each([0, 2 ** 20 - 10])(
    'has a boundary that neither its text nor its file, at %i, holds',
    async (at) => {
      const forged = (boundary: string) =>
        `\r\n--${boundary}\r\nContent-Disposition: form-data; name="admin"\r\n\r\nyes`;
      const note = forged((await send('', '')).boundary);
      const content = 'x'.repeat(at) + forged((await send(note, '')).boundary);
      const { parsed } = await send(note, content);
      expect([...parsed.keys()]).toEqual(['note', 'file']);
      expect(parsed.get('note')).toBe(note);
      expect((await parsed.get('file').text()).slice(at)).toBe(content.slice(at));
    },
  );
});
