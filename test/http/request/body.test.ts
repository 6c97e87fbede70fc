import { runInNewContext } from 'node:vm';
import { createClient } from 'surefetch';
import { expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();
const api = createClient({ baseUrl: BASE_URL });

const file = () => new File(['SECRET'], 'a.txt');

test.each([
  ['a File', { photo: file() }],
  ['a File with members of its own, as react-dropzone makes', [Object.assign(file(), { path: 'a.txt' })]],
  ['such a File in a large body', ['x'.repeat(100_000), Object.assign(file(), { path: 'a.txt' })]],
  ['a Blob', { lines: [{ scan: new Blob(['SECRET']) }] }],
  ['a Map', new Map([['a', 'SECRET']])],
  ["another realm's Set", { tags: runInNewContext('new Set([1])') }],
  ['FormData', new FormData()],
  ['a stream', { scan: new Blob(['SECRET']).stream() }],
  ['a promise that was not awaited', { id: Promise.resolve(1) }],
])('%s in json is a TypeError that names FormData, with nothing sent', async (_, json) => {
  const seen = answer(reply(204));
  const error = await failureOf(api.post('orders', { json }));
  expect(error).toBeInstanceOf(TypeError);
  expect(error.message).toMatch(/^json holds a value of type \w+, .*FormData in body/);
  expect(error.message).not.toContain('SECRET');
  expect(seen).toEqual([]);
});

test('json may hold empty objects, and anything that serialises itself', async () => {
  const seen = answer(reply(204));
  const tags = Object.assign(new Set(['a']), { toJSON: () => ['a'] });
  await api.post('orders', { json: { empty: {}, none: null, at: new Date(0), tags } });
  expect(seen[0].text).toBe('{"empty":{},"none":null,"at":"1970-01-01T00:00:00.000Z","tags":["a"]}');
});

test('a custom stringifyJson may serialise a Set', async () => {
  const seen = answer(reply(204));
  const stringifyJson = (json) => JSON.stringify(json, (_, it) => (it instanceof Set ? [...it] : it));
  await api.post('orders', { json: { tags: new Set(['a']) }, stringifyJson });
  expect(seen[0].text).toBe('{"tags":["a"]}');
});
