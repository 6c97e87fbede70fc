import { PaginationError } from 'surefetch';
import { expect, test } from 'vitest';
import { issues } from '../../../docs/examples/recipes/github.js';
import { rows } from '../../../docs/examples/recipes/notion.js';
import { ChannelNotFound, slack } from '../../../docs/examples/recipes/slack.js';
import { CardError, stripe, unixTime } from '../../../docs/examples/recipes/stripe.js';
import { failureOf } from '../../support/failure-of.js';
import { networkError, reply, useMockApi } from '../../support/mock-api.js';

// msw answers every request here, so none reaches a vendor.
const { answer } = useMockApi();
const urlsOf = (seen) => seen.map(({ url }) => url.href);

test('Stripe: a payment is a form, resent under one bare key', async () => {
  const seen = answer(networkError, reply(200, { id: 'pi_1' }));
  expect(await stripe('sk').pay({ amount: '5', 'metadata[order]': 'o1' })).toEqual({ id: 'pi_1' });
  const [first, second] = seen.map(({ headers, text }) => [
    headers.get('idempotency-key'),
    headers.get('authorization'),
    text,
  ]);
  expect(first).toEqual([
    expect.stringMatching(/^[\da-f-]{36}$/),
    'Bearer sk',
    'amount=5&metadata%5Border%5D=o1',
  ]);
  expect(second).toEqual(first);
});

test("Stripe: '' clears a key or a list, a date is Unix seconds, and null is a TypeError", async () => {
  const seen = answer(reply(200, { id: 'cus_1' }));
  const { updateCustomer } = stripe('sk');
  const metadata = { order: '', due: unixTime(new Date('2030-01-01T00:00:00.900Z')) };
  await updateCustomer('cus_1', { metadata, preferred_locales: '' });
  await expect(updateCustomer('cus_1', { metadata: { order: null } })).rejects.toThrow(TypeError);
  expect(seen.map(({ url, text }) => `${url.pathname} ${decodeURIComponent(text)}`)).toEqual([
    '/v1/customers/cus_1 metadata[order]=&metadata[due]=1893456000&preferred_locales=',
  ]);
});

test('Stripe: a declined card is a typed problem', async () => {
  answer(reply(402, { error: { type: 'card_error', code: 'card_declined', message: 'Declined.' } }));
  const error = await failureOf(stripe('sk').pay({ amount: '5' }));
  expect(error).toBeInstanceOf(CardError);
  expect([error.detail, error.extensions.code, error.outcome]).toEqual([
    'Declined.',
    'card_declined',
    'not-applied',
  ]);
});

test('Stripe: a list goes on after its last id', async () => {
  const seen = answer(
    reply(200, { data: [{ id: 'a' }, { id: 'b' }], has_more: true }),
    reply(200, { data: [{ id: 'c' }], has_more: false }),
  );
  expect(await stripe('sk').customers.toArray()).toHaveLength(3);
  expect(seen[1].url.href).toBe('https://api.stripe.com/v1/customers?limit=100&starting_after=b');
});

test('GitHub: a list follows its links, through a spent rate limit', async () => {
  const next = 'https://api.github.com/repositories/1/issues?page=2';
  const reset = `${Math.floor(Date.now() / 1000)}`;
  const seen = answer(
    reply(200, [1], { link: `<${next}>; rel="next"` }),
    reply(403, {}, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset }),
    reply(200, [2]),
  );
  expect(await issues('t', 'acme', 'shop').toArray()).toEqual([1, 2]);
  expect(urlsOf(seen)).toEqual(['https://api.github.com/repos/acme/shop/issues?per_page=100', next, next]);
  expect(seen[2].headers.get('accept')).toBe('application/vnd.github+json');
});

test('Slack: a list goes on past an empty page', async () => {
  const page = (channels, next_cursor) =>
    reply(200, { ok: true, channels, response_metadata: { next_cursor } });
  const seen = answer(page([], 'dGVhbQ=='), page([1], ''));
  expect(await slack('t').channels.toArray()).toEqual([1]);
  expect(seen[1].url.href).toBe('https://slack.com/api/conversations.list?limit=200&cursor=dGVhbQ%3D%3D');
});

test('Slack: ok: false is a typed problem, for a message and for a list', async () => {
  const refusal = (error) => reply(200, { ok: false, error });
  answer(reply(200, { ok: true }), refusal('channel_not_found'), refusal('invalid_auth'));
  const { say, channels } = slack('t');
  expect(await say('C1', 'Hello')).toEqual({ ok: true });
  const error = await failureOf(say('C2', 'Hello'));
  expect(error).toBeInstanceOf(ChannelNotFound);
  expect(error.outcome).toBe('not-applied');
  expect(await failureOf(channels.toArray())).toMatchObject({ name: 'ProblemError', type: 'invalid_auth' });
});

test('Notion: a query pages in its body, and fails at the cap', async () => {
  const first = reply(200, { results: [1], next_cursor: 'c', has_more: true });
  const last = (type) =>
    reply(200, { results: [2], next_cursor: null, has_more: false, request_status: { type } });
  const seen = answer(first, last('complete'), first, last('incomplete'));
  expect(await rows('t', 'd1').toArray()).toEqual([1, 2]);
  expect([seen[1].url.href, seen[1].headers.get('notion-version'), JSON.parse(seen[1].text)]).toEqual([
    'https://api.notion.com/v1/data_sources/d1/query',
    '2025-09-03',
    { page_size: 100, start_cursor: 'c' },
  ]);
  await expect(rows('t', 'd1').toArray()).rejects.toThrow(PaginationError);
});
