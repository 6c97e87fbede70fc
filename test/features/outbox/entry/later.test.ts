import { memoryStore } from 'surefetch';
import { later } from 'surefetch/outbox';
import { expect, test } from 'vitest';
import { queueOf } from '../../../stores/samples.js';
import { BASE_URL, reply, useMockApi } from '../../../support/mock-api.js';
import { outboxOn } from '../setup.js';

const { answer } = useMockApi();
const value = later('value');

/** Adds an entry whose `later` resolves to `resolved`, and flushes it. */
async function flush(path: string, options: object, resolved: unknown, arrayFormat?) {
  const seen = answer(reply(204));
  const { outbox, parked } = outboxOn(memoryStore(), { resolve: () => resolved }, { arrayFormat });
  const id = await outbox.add('PUT', path, options);
  await outbox.update(id, { headers: { 'x-edited': 'yes' } });
  await outbox.flush();
  return { urls: seen.map(({ url }) => url.href), parked: parked.map(({ reason }) => reason) };
}

test.each([
  ['a plain value', 'a/b #1'],
  ['a later value', value],
])("in an entry's path, {+name} keeps the slashes of %s, and {name} does not", async (_, path) => {
  const { urls } = await flush('files/{+path}/as/{path}', { params: { path } }, 'a/b #1');
  expect(urls).toEqual([`${BASE_URL}/files/a/b%20%231/as/a%2Fb%20%231`]);
});

test('an unfilled {+name} is stored in a format that 0.3.0 parks, since it would send the wrong path', async () => {
  const store = memoryStore();
  const { outbox } = outboxOn(store, { resolve: () => undefined });
  await outbox.add('PUT', 'files/{+path}', { params: { path: value } });
  await outbox.add('PUT', 'files/{path}', { params: { path: value } });
  const stored = await queueOf(store).list();
  expect(stored.map(({ record }) => JSON.parse(record).version)).toEqual([4, 2]);
});

test.each([
  ['comma', '?a=x,,1'],
  ['indices', '?a%5B0%5D=x&a%5B1%5D=&a%5B2%5D=1'],
  ['repeat', '?a=x&a=1'],
])("under %s, a later null in a query array is sent as a call's null is", async (arrayFormat, search) => {
  const { urls } = await flush('files', { query: { a: ['x', value, '1'] } }, null, arrayFormat);
  expect(urls).toEqual([`${BASE_URL}/files${search}`]);
});

test.each(['', '.', '..', 'a b+$&', 0, new Date(0)])(
  "a later %j in a list with commas is sent as a call's item is",
  async (item) => {
    const { urls } = await flush('files', { query: { a: ['x', value] } }, item, 'comma');
    const text = item instanceof Date ? item.toISOString() : item;
    expect(urls.map((url) => new URL(url).searchParams.get('a'))).toEqual([`x,${text}`]);
  },
);

test.each([['a,b'], [['a']], [[]], [{ a: 1 }]])(
  'a later %j in a list with commas parks its entry',
  async (item) => {
    const flushed = await flush('files', { query: { a: ['x', value] } }, item, 'comma');
    expect(flushed).toEqual({ urls: [], parked: ['unresolved'] });
  },
);

test.each([
  ['a dot segment in {+name}', 'files/{+path}', { params: { path: value } }, 'a/../b'],
  ['null in a form', 'files', { form: { note: value } }, null],
  ['a Map in json', 'files', { json: { tags: value } }, new Map([['a', 1]])],
])(
  '%s parks its entry unsent, or is a TypeError if it is known at once',
  async (_, path, options, resolved) => {
    expect(await flush(path, options, resolved)).toEqual({ urls: [], parked: ['unresolved'] });
    const [[option, fields]] = Object.entries(options);
    const known = { [option]: { [Object.keys(fields)[0]]: resolved } };
    await expect(flush(path, known, resolved)).rejects.toThrow(TypeError);
  },
);
