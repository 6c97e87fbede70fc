import { beforeEach, describe, expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { fakeFetch, htmlPage, partBody, quickClient, streamOf } from '../../support/fakes.js';
import { BASE_URL, networkError, reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();
const redirect = (status, location) => reply(status, undefined, { location });
const linesOf = (seen) => seen.map(({ method, url }) => `${method} ${url.href.replace(BASE_URL, '')}`);
const SIGNED = {
  auth: () => ({ authorization: 'Bearer a', 'x-signature': 's' }),
  headers: { 'x-api-key': 'k' },
};
const addedTo = ({ headers }) =>
  ['authorization', 'x-signature', 'x-api-key', 'idempotency-key'].filter((name) => headers.has(name));
const api = quickClient({ ...SIGNED, idempotency: true });

test.each([301, 302, 303, 307, 308])(
  'a read follows a %i, with its headers, in one attempt',
  async (status) => {
    const seen = answer(redirect(status, '../new?a=1'), reply(200, 'found'));
    expect(await api.request('GET', 'old/path')).toMatchObject({ data: 'found', status: 200, attempts: 1 });
    expect(linesOf(seen)).toEqual(['GET /old/path', 'GET /new?a=1']);
    expect(addedTo(seen[1])).toEqual(['authorization', 'x-signature', 'x-api-key']);
  },
);

test.each(['https://files.test/a', 'http://api.test/a', 'https://api.test:8443/a'])(
  'leaving for %s drops every added header, and coming back restores none',
  async (location) => {
    const seen = answer(redirect(303, location), redirect(302, `${BASE_URL}/back`), reply(204));
    await api.post('orders');
    expect(seen.map((request) => addedTo(request).length)).toEqual([4, 0, 0]);
  },
);

test('20 redirects are followed, and no more', async () => {
  answer(...Array(20).fill(redirect(302, 'next')), reply(200, 'found'));
  expect(await api.get('start')).toBe('found');
  const seen = answer(redirect(302, 'next'));
  expect((await failureOf(api.get('start'))).message).toContain('20');
  expect(seen).toHaveLength(21);
});

test.each([307, 308])('a %i resends a write with its body and key', async (status) => {
  const seen = answer(redirect(status, 'moved'), reply(201));
  await api.post('orders', { json: { n: 1 } });
  expect(linesOf(seen)).toEqual(['POST /orders', 'POST /moved']);
  expect(seen[1].text).toBe('{"n":1}');
  expect([...seen[1].headers]).toEqual([...seen[0].headers]);
});

test.each([
  ['POST', 301, 'moved', {}],
  ['PUT', 302, 'moved', {}],
  ['DELETE', 302, 'moved', {}],
  ['POST', 307, 'https://other.test/orders', {}],
  ['PUT', 308, 'https://other.test/orders', {}],
  ['PUT', 307, 'moved', { body: streamOf('a') }],
  ['POST', 307, 'ftp://api.test/a', {}],
  ['POST', 307, 'https://[', {}],
  ['POST', 307, 'https://ada:a@api.test/a', {}],
])(
  'a %s that gets a %i to %s goes no further, and is in doubt',
  async (method, status, location, options) => {
    const seen = answer(redirect(status, location), reply(200));
    const error = await failureOf(api.request(method, 'orders', { ...options, retry: { when: () => true } }));
    expect(error).toMatchObject({ name: 'ProblemError', status, outcome: 'unknown' });
    // Following is of use only for a write that keeps its method, on its way to another origin.
    expect(error.message.includes("redirect: 'follow'")).toBe(location.includes('other.test'));
    expect(seen).toHaveLength(1);
  },
);

describe.each([undefined, 'follow', 'manual'])('with redirect: %s', (option) => {
  test.each([
    [301, '/orders/?token=hush', 'to /orders/ that'],
    [302, 'login', 'to /v1/login that'],
    [301, 'https://www.api.test/orders?token=hush', 'to https://www.api.test/orders that'],
  ])('a POST that gets a %i to %s fails, and its error names the target', async (status, location, named) => {
    const seen = answer(redirect(status, location), reply(200, []));
    const error = await failureOf(api.post('orders', { json: {}, redirect: option }));
    expect(error).toMatchObject({ status, outcome: 'unknown' });
    expect(error.message).toContain(named);
    expect(error.message).not.toMatch(/follow|hush/);
    expect(linesOf(seen)).toEqual(['POST /orders']);
  });
});

describe("redirect: 'follow'", () => {
  const trusting = api.extend({ redirect: 'follow', headers: { cookie: 'a=1' } });

  test('takes a write to another origin, with all its headers but Authorization and Cookie', async () => {
    const seen = answer(redirect(307, 'https://eu.test/orders'), reply(201, 'made'));
    expect(await trusting.post('orders', { json: 7 })).toBe('made');
    expect([linesOf(seen)[1], seen[1].text]).toEqual(['POST https://eu.test/orders', '7']);
    expect(addedTo(seen[1])).toEqual(['x-signature', 'x-api-key', 'idempotency-key']);
    expect(seen[1].headers.has('cookie')).toBe(false);
  });

  test.each([
    ['PUT', 301, {}],
    ['PATCH', 302, {}],
    ['POST', 301, { safe: true }],
  ])('keeps the method and body of a %s through a %i, with %j', async (method, status, options) => {
    const seen = answer(redirect(status, 'moved'), reply(204));
    await trusting.request(method, 'orders', { json: 7, ...options });
    expect([linesOf(seen)[1], seen[1].text]).toEqual([`${method} /moved`, '7']);
  });

  test('fetches the result that a 303 names', async () => {
    const seen = answer(redirect(303, 'orders/1'), reply(200, 'made'));
    expect(await trusting.post('orders')).toBe('made');
    expect(linesOf(seen)).toEqual(['POST /orders', 'GET /orders/1']);
  });

  test('does not turn a POST into a GET at a later hop', async () => {
    const seen = answer(redirect(308, 'v2/orders'), redirect(301, 'orders/'), reply(200, []));
    expect((await failureOf(trusting.post('orders'))).message).toContain('to /v1/v2/orders/ that');
    expect(linesOf(seen)).toEqual(['POST /orders', 'POST /v2/orders']);
  });
});

test('a safe POST keeps its method and body through a 302', async () => {
  const seen = answer(redirect(302, 'find'), reply(204));
  await api.post('search', { json: 'q', safe: true });
  expect([linesOf(seen)[1], seen[1].text]).toEqual(['POST /find', '"q"']);
});

describe('a 303 to a write', () => {
  test('becomes a GET with no body, key or precondition', async () => {
    const seen = answer(redirect(303, 'orders/1'), reply(200, 'made'));
    expect(await api.post('orders', { json: {}, headers: { 'if-match': '"1"' } })).toBe('made');
    expect([linesOf(seen)[1], seen[1].text]).toEqual(['GET /orders/1', '']);
    expect([...seen[1].headers.keys()]).toEqual(['accept', 'authorization', 'x-api-key', 'x-signature']);
  });

  test.each([true, false])('leaves only the GET to retry, with idempotency: %s', async (idempotency) => {
    const seen = answer(redirect(303, 'result'), reply(503), networkError, reply(401), reply(200, 'made'));
    expect(await api.post('orders', { idempotency })).toBe('made');
    expect(linesOf(seen)).toEqual(['POST /orders', ...Array(4).fill('GET /result')]);
  });

  test('sends no credentials on a retry of a GET that left the origin', async () => {
    const seen = answer(redirect(303, 'https://files.test/a'), reply(503), reply(204));
    await api.post('orders');
    expect(seen.map((request) => addedTo(request).length)).toEqual([4, 0, 0]);
  });

  test.each([
    ['applied', 'a success that is cut short', [redirect(303, 'result'), partBody(200, 'breaks')]],
    ['unknown', 'a 404', [redirect(303, 'result'), reply(404)]],
    ['unknown', 'a network failure', [redirect(303, 'result'), networkError]],
    ['unknown', 'an invalid URL', [redirect(303, 'https://[')]],
    ['unknown', 'nowhere', [reply(303)]],
    ['unknown', 'a login page', [redirect(303, '/login'), htmlPage()]],
    ['unknown', 'an HTML 403', [redirect(303, '/login'), htmlPage(403)]],
  ])('is %s if it leads to %s', async (outcome, _, replies) => {
    const seen = answer(...replies);
    expect((await failureOf(api.post('orders'))).outcome).toBe(outcome);
    expect(seen.filter(({ method }) => method === 'POST')).toHaveLength(1);
  });
});

describe('in a browser, which hides a redirect', () => {
  const withFacts = (response, facts) =>
    Object.defineProperties(response, Object.getOwnPropertyDescriptors(facts));

  beforeEach(() => {
    vi.stubGlobal('isSecureContext', true);
    return () => vi.unstubAllGlobals();
  });

  function browser(status = 200, target = 'moved') {
    return fakeFetch(({ request }) =>
      request.redirect === 'manual'
        ? withFacts(new Response(), { type: 'opaqueredirect', status: 0, ok: false })
        : withFacts(Response.json('found', { status }), { redirected: true, url: `${BASE_URL}/${target}` }),
    );
  }

  test('a read follows if it has only Authorization and safelisted headers', async () => {
    const { fetch, seen } = browser();
    const client = quickClient({ fetch, auth: () => 'Bearer a', headers: { 'accept-language': 'fr' } });
    expect(await client.get('orders')).toBe('found');
    expect(seen.map(({ request }) => request.redirect)).toEqual(['manual', 'follow']);
  });

  test.each([
    ['GET', { headers: { 'x-api-key': 'k' } }, 'not-applied'],
    ['GET', { auth: () => ({ 'x-api-key': 'k' }) }, 'not-applied'],
    ['POST', { safe: true, json: {} }, 'not-applied'],
    ['POST', { idempotency: true }, 'unknown'],
    ['DELETE', {}, 'unknown'],
  ])(
    'a %s with %j is an error, which suggests following unless it is a POST',
    async (method, options, outcome) => {
      const { fetch, seen } = browser();
      const error = await failureOf(quickClient({ fetch }).request(method, 'orders', options));
      expect(error.message.includes("redirect: 'follow'")).toBe(method !== 'POST');
      expect([error.outcome, seen.length]).toEqual([outcome, 1]);
    },
  );

  test("redirect: 'follow' leaves it to the runtime", async () => {
    const { fetch, seen } = browser();
    expect(await quickClient({ fetch, ...SIGNED, redirect: 'follow' }).post('orders')).toBe('found');
    expect(seen).toHaveLength(1);
  });

  test.each([
    ['orders', 'orders/'],
    ['orders/', 'orders?page=1'],
  ])('a POST to %s that was followed to %s is no success', async (path, target) => {
    const { fetch } = browser(200, target);
    const error = await failureOf(quickClient({ fetch, redirect: 'follow' }).post(path));
    expect(error).toMatchObject({ outcome: 'unknown', message: expect.stringContaining('as a GET') });
  });

  test.each([401, 404])(
    'a %i beyond a followed redirect neither clears a write nor resends it',
    async (status) => {
      const { fetch, seen } = browser(status);
      const error = await failureOf(quickClient({ fetch, ...SIGNED, redirect: 'follow' }).post('orders'));
      expect([error.status, error.outcome, seen.length]).toEqual([status, 'unknown', 1]);
    },
  );
});
