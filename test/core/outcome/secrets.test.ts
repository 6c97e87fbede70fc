import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { failureOf } from '../../support/failure-of.js';
import { fakeFetch, quickClient, runOut, stall, typed, useFakeClock } from '../../support/fakes.js';
import { reply } from '../../support/mock-api.js';

useFakeClock();

const SECRET = 'hunter2';
const CALL = {
  baseUrl: `https://${SECRET}:${SECRET}@api.test/v1?key=${SECRET}`,
  auth: () => `Bearer ${SECRET}`,
  headers: { 'x-api-key': SECRET },
  query: { token: SECRET },
  json: { card: SECRET },
};
const echo = {
  type: '#late',
  title: SECRET,
  detail: SECRET,
  instance: SECRET,
  input: SECRET,
  errors: { card: [SECRET] },
};
const leak = () => Promise.reject(new Error(SECRET));
const logged = (error) =>
  [error.stack, JSON.stringify(error), inspect(error, { depth: null, showHidden: true })].join();

test.each([
  ['ProblemError', 'a server that echoes the request', reply(400, echo, { 'set-cookie': SECRET }), {}],
  ['ProblemError', 'a refused redirect', reply(302, undefined, { location: `/a?token=${SECRET}` }), {}],
  ['NetworkError', 'a runtime that quotes the request', leak, {}],
  ['TimeoutError', 'a stall', stall, {}],
  ['AbortError', "a signal's reason", stall, { signal: AbortSignal.abort(SECRET) }],
  ['DecodeError', 'a parser that quotes the body', typed('application/json', SECRET), {}],
  ['DecodeError', "a schema's issue", reply(200, 1), { schema: z.string(SECRET) }],
  ['RequestError', 'a failed auth', stall, { auth: leak }],
  ['RequestError', 'a malformed token', stall, { auth: () => `Bearer ${SECRET}\n€` }],
  ['TypeError', 'a malformed header', stall, { headers: { 'x-api-key': `${SECRET}\n€` } }],
  ['TypeError', 'a malformed baseUrl', stall, { baseUrl: `ftp://ada:${SECRET}@api.test` }],
  ['TypeError', 'a token in the place of auth', stall, { auth: SECRET }],
  ['TypeError', 'a serialiser that quotes the body', stall, { stringifyJson: () => JSON.parse(SECRET) }],
])('a logged %s shows no secret from %s', async (name, _, given, options) => {
  const api = quickClient({ fetch: fakeFetch(given).fetch });
  const { result } = await runOut(api.post(`orders?sig=${SECRET}#${SECRET}`, { ...CALL, ...options }));
  expect(result.name).toBe(name);
  expect(logged(result)).not.toContain(SECRET);
});

test('a refused path shows no secret', async () => {
  const error = await failureOf(quickClient().get(`https://ada:${SECRET}@other.test/?token=${SECRET}`));
  expect(error.message).toContain('other.test');
  expect(logged(error)).not.toContain(SECRET);
});

const problemOf = (body) =>
  failureOf(quickClient({ fetch: fakeFetch(reply(400, body)).fetch }).post('orders'));

test('a logger gets the facts, and what it does not get can still be read and set', async () => {
  const error = await problemOf({ ...echo, title: 'Late' });
  expect(JSON.parse(JSON.stringify(error))).toEqual({
    name: 'ProblemError',
    method: 'POST',
    url: 'https://api.test/v1/orders',
    attempts: 1,
    outcome: 'not-applied',
    status: 400,
    type: '#late',
    typeUri: 'https://api.test/v1/orders#late',
    title: 'Late',
    replayed: false,
  });
  expect(error.detail).toBe(SECRET);
  error.detail = 'Redacted.';
  expect(error.detail).toBe('Redacted.');
});

test("a server's title cannot forge or flood a log through the message", async () => {
  const { message } = await problemOf({ title: `Late\n\u001b[2J${'a'.repeat(5000)}` });
  expect(message).not.toMatch(/\p{Cc}/u);
  expect(message.length).toBeLessThan(300);
});

const form = new FormData();
form.set('password', SECRET);
const titled = (title, options) =>
  failureOf(quickClient({ fetch: fakeFetch(reply(403, { title })).fetch }).post('orders', options));

test.each([
  ['a token', { auth: () => `Bearer ${SECRET}` }],
  ["auth's own header", { auth: () => ({ 'x-api-key': SECRET }) }],
  ['a cookie', { headers: { cookie: `theme=dark; sid=${SECRET}; lang=en` } }],
  ['a parameter of a header', { headers: { authorization: `Token token="${SECRET}"` } }],
  ['a query value', { query: { token: SECRET } }],
  ["the base URL's query", { baseUrl: `https://api.test?key=${SECRET}` }],
  ['a member of the JSON', { json: { user: { passwords: [SECRET] } } }],
  ['a text body', { body: SECRET }],
  ['a URL-encoded form', { body: new URLSearchParams({ password: SECRET }) }],
  ['a multipart form', { body: form }],
])('a title that quotes %s is logged only up to there, and can still be read', async (_, options) => {
  const error = await titled(`We refuse ${SECRET} today`, options);
  expect(error.message).toContain('403 We refuse …');
  expect(logged(error)).not.toContain(SECRET);
  expect(error.title).toBe(`We refuse ${SECRET} today`);
});

test.each([
  ['a number', '4242424242424242', { json: { card: 4242424242424242 } }],
  ['a padded key', 'c2VjcmV0IQ==', { headers: { 'x-api-key': 'c2VjcmV0IQ==' } }],
  ['a token longer than the line', 'eyJ'.repeat(200), { auth: () => `Bearer ${'eyJ'.repeat(200)}` }],
  ['a value with another inside', 'sk_live_tenant7', { query: { a: 'tenant7', b: 'sk_live_tenant7' } }],
])('no part of %s is logged from a title', async (_, secret, options) => {
  expect(logged(await titled(`Bad ${secret}`, options))).not.toContain(secret.slice(0, 4));
});

test('a title is logged whole if it shares only names and short words with the request', async () => {
  const title = 'Bearer token lacks a session for this currency or card';
  const options = {
    auth: () => `Bearer ${SECRET}`,
    headers: { cookie: 'session=1' },
    json: { currency: 'card' },
  };
  const error = await titled(title, options);
  expect(error.message).toContain(title);
  expect({ ...error }.title).toBe(title);
});
