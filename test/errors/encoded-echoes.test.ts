import { inspect } from 'node:util';
import { createClient, memoryStore } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { expect, test } from 'vitest';
import { failureOf } from '../support/failure-of.js';
import { BASE_URL, reply, useMockApi } from '../support/mock-api.js';

const { answer } = useMockApi();
const KEY = 'a+b/c==';

const ENCODINGS = [
  ['as it is', KEY, KEY],
  ['percent-encoded', KEY, 'a%2Bb%2Fc%3D%3D'],
  ['percent-encoded in lower case', KEY, 'a%2bb%2fc%3d%3d'],
  ['percent-encoded in part', KEY, 'a%2Bb/c=='],
  ['percent-encoded twice', KEY, 'a%252Bb%252Fc%253D%253D'],
  ['with its plus read as a space', KEY, 'a b/c=='],
  ['escaped for JSON', KEY, 'a\\u002Bb\\/c=='],
  ['escaped for HTML', KEY, 'a&#43;b&#x2F;c&#61;&#61;'],
  ['in base64', KEY, btoa(KEY).replaceAll('=', '')],
  ['in upper case', KEY, 'A+B/C=='],
  ['as percent-encoded UTF-8', 'clé-秘密-key', encodeURIComponent('clé-秘密-key')],
];

const connect = (key: string, options = {}) =>
  createClient({ baseUrl: `${BASE_URL}?key=${encodeURIComponent(key)}`, ...options });

test.each(ENCODINGS)('a key in the query that a title quotes %s stays out of logs', async (_, key, echo) => {
  answer(reply(403, { title: `No access with ${echo} here` }));
  const error = await failureOf(connect(key).get('orders'));
  expect(error.message).toBe(`GET ${BASE_URL}/orders failed with 403 No access with ….`);
  expect(inspect(error) + JSON.stringify(error)).not.toContain(echo);
});

test.each(ENCODINGS)('a key in the query that a problem quotes %s is not stored', async (_, key, echo) => {
  const quoting = (text) => ({ title: `Bad ${text}`, instance: `/orders?key=${text}&n=1`, [text]: [text] });
  answer(reply(403, quoting(echo)));
  const outbox = createOutbox(
    connect(key, { store: memoryStore(), scope: 'acme', idempotency: { retention: 60_000 } }),
  );
  const id = await outbox.add('POST', 'orders');
  await outbox.flush();
  const { title, instance, extensions } = (await outbox.get(id)).problem;
  expect({ title, instance, ...extensions }).toEqual(quoting('…'));
});

test('the password in Basic credentials stays out of logs', async () => {
  answer(reply(403, { title: 'Wrong password hunter2hunter2' }));
  const error = await failureOf(createClient().get(`https://ada:hunter2hunter2@api.test/orders`));
  expect(error.message).toMatch(/403 Wrong password …\.$/);
});

test("a runtime's error that quotes the URL has no query for a logger that prints causes", async () => {
  const fetch = ({ url }) => Promise.reject(new TypeError(`error sending request for url (${url}): reset`));
  const { cause } = await failureOf(connect('s3cret-key', { fetch, retry: false }).get('orders'));
  expect(cause.message).toBe(`error sending request for url (${BASE_URL}/orders): reset`);
  expect(cause.stack).not.toContain('s3cret');
});
