import { inspect } from 'node:util';
import { createClient } from 'surefetch';
import { expect, test } from 'vitest';
import { ENCODINGS } from '../../support/encodings.js';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();

const connect = (key: string, options = {}) =>
  createClient({ baseUrl: `${BASE_URL}?key=${encodeURIComponent(key)}`, ...options });

test.each(ENCODINGS)('a key in the query that a title quotes %s stays out of logs', async (_, key, echo) => {
  answer(reply(403, { title: `No access with ${echo} here` }));
  const error = await failureOf(connect(key).get('orders'));
  expect(error.message).toBe(`GET ${BASE_URL}/orders failed with 403 No access with ….`);
  expect(inspect(error) + JSON.stringify(error)).not.toContain(echo);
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
