import fc from 'fast-check';
import { defineProblem, ProblemError } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { failureOf } from '../../support/failure-of.js';
import { fakeFetch, htmlPage, partBody, quickClient, typed } from '../../support/fakes.js';
import { networkError, reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();

function problemOf(given, options = {}) {
  answer(given);
  return failureOf(quickClient({ retry: false }).post('orders', options));
}

test('a problem has its members, and the status of HTTP', async () => {
  const members = {
    type: '/problems/credit',
    title: 'No credit',
    detail: 'You have 30.',
    instance: '/logs/1',
  };
  const body = { ...members, status: 200, balance: 30 };
  const error = await problemOf(reply(402, body, { 'retry-after': '2', 'x-request-id': 'r1' }));
  expect(error).toMatchObject({ ...members, status: 402, body, retryAfter: 2000, replayed: false });
  expect(error.typeUri).toBe('https://api.test/problems/credit');
  expect([error.extensions, error.fieldErrors]).toEqual([{ balance: 30 }, []]);
  expect(error.headers.get('x-request-id')).toBe('r1');
  expect(error.message).toBe(
    'POST https://api.test/v1/orders failed with 402 No credit. The write was not applied.',
  );
});

test.each([
  ['credit', 'https://api.test/v1/credit'],
  ['tag:api.test,2030:credit', 'tag:api.test,2030:credit'],
  ['https://[', 'https://['],
])('the type %s resolves to %s', async (type, typeUri) => {
  expect(await problemOf(reply(400, { type }))).toMatchObject({ type, typeUri });
});

const WRONG_TYPES = { type: 7, title: {}, detail: null, instance: [], status: 'bad' };

test.each([
  ['members of the wrong type', reply(400, WRONG_TYPES), WRONG_TYPES],
  ['no body', reply(400), undefined],
  ['an array', reply(400, [{ title: 'a' }]), [{ title: 'a' }]],
  ['null', reply(400, null), null],
  ['HTML', htmlPage(400), '<!doctype html><h1>Sign in</h1>'],
  ['broken JSON', typed('application/problem+json', '{"type":', 400), '{"type":'],
])('%s still gives the status and the body', async (_, given, body) => {
  const error = await problemOf(given);
  expect(error).toMatchObject({ status: 400, type: 'about:blank', typeUri: 'about:blank' });
  expect([error.title, error.detail, error.instance]).toEqual([undefined, undefined, undefined]);
  expect([error.body, error.extensions]).toEqual([body, {}]);
});

test.each(['json', 'text', 'bytes', 'stream'])('members are read from any JSON, with as: %s', async (as) => {
  expect((await problemOf(typed('text/plain', '{"title":"Late"}', 409), { as })).title).toBe('Late');
});

test('a body that breaks gives what there was of it', async () => {
  const { fetch } = fakeFetch(partBody(502, 'breaks', 'Bad gate'));
  expect(await problemOf(networkError, { fetch })).toMatchObject({ status: 502, body: 'Bad gate' });
});

test('an endless body is cut at 1 MiB', async () => {
  const endless = new ReadableStream({ pull: (body) => body.enqueue(new Uint8Array(100_000).fill(97)) });
  const error = await problemOf(networkError, { fetch: async () => new Response(endless, { status: 500 }) });
  expect([error.status, error.body.length]).toEqual([500, 2 ** 20]);
});

test("members of the body cannot overwrite the error's own", async () => {
  const text = '{"outcome":"applied","message":"x","attempts":9,"__proto__":{"admin":true}}';
  const error = await problemOf(typed('application/json', text, 400));
  expect([error.outcome, error.attempts, error.extensions.admin]).toEqual(['not-applied', 1, undefined]);
  expect(Object.keys(error.extensions)).toEqual(['outcome', 'message', 'attempts', '__proto__']);
});

describe('toProblem', () => {
  const toProblem = ({ error: { message, ...rest } }) => ({ ...rest, detail: message });

  test('maps an envelope, so that defineProblem works on it', async () => {
    const body = { error: { type: 'card_error', message: 'Declined.', code: 'expired' } };
    const error = await problemOf(reply(402, body), { toProblem });
    expect(error).toBeInstanceOf(defineProblem('card_error', z.object({ code: z.string() })));
    expect([error.detail, error.extensions, error.body]).toEqual(['Declined.', { code: 'expired' }, body]);
  });

  test('may supply field errors', async () => {
    const toProblem = ({ param }) => ({ errors: { [param]: ['Bad.'] } });
    const error = await problemOf(reply(400, { param: 'card[cvc]' }), { toProblem });
    expect(error.fieldErrors).toEqual([{ path: ['card', 'cvc'], detail: 'Bad.' }]);
  });

  test.each([toProblem, () => undefined, () => 'text'])(
    'that throws or gives no object leaves the body to be read (%$)',
    async (toProblem) => {
      expect((await problemOf(reply(400, { title: 'Late' }), { toProblem })).title).toBe('Late');
    },
  );
});

describe('defineProblem', () => {
  const balance = z.object({ balance: z.number() });

  test.each([
    ['its type as sent', defineProblem('/credit'), true],
    ['its resolved type', defineProblem('https://api.test/credit', balance), true],
    ['another type', defineProblem('https://other.test/credit'), false],
    ['a schema that fails', defineProblem('/credit', z.object({ balance: z.string() })), false],
    [
      'a schema that is async',
      defineProblem(
        '/credit',
        balance.refine(async () => false),
      ),
      false,
    ],
  ])('tests a problem against %s', async (_, Problem, expected) => {
    expect((await problemOf(reply(402, { type: '/credit', balance: 30 }))) instanceof Problem).toBe(expected);
  });

  test('matches nothing but a ProblemError', async () => {
    const others = [null, 'about:blank', { type: 'about:blank' }, await problemOf(networkError)];
    expect(others.filter((other) => other instanceof defineProblem('about:blank'))).toEqual([]);
  });

  test('refuses a bad type or schema', () => {
    expect(() => defineProblem('')).toThrow(/^type/);
    expect(() => defineProblem('/credit', {})).toThrow(/^schema/);
  });
});

test('no header or body, however malformed, throws anything but the ProblemError', async () => {
  const names = 'type title detail instance status errors violations pointer field message loc msg toString';
  const key = fc.constantFrom(...names.split(' '), '__proto__', '#/%', 'a[', '');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(key, fc.jsonValue({ maxDepth: 1 })),
      tie('list'),
      tie('object'),
    ),
    list: fc.array(tie('value'), { maxLength: 3 }),
    object: fc.dictionary(key, tie('value'), { maxKeys: 6 }),
  }));
  const json = fc.dictionary(key, value).map(JSON.stringify);
  const body = fc.oneof(
    json,
    json,
    json.map((text) => text.slice(0, -2)),
    fc.uint8Array(),
  );
  const headerNames =
    'retry-after retry-after-ms date ratelimit x-ratelimit-remaining x-ratelimit-reset x-should-retry content-type location';
  const headerValue = fc.oneof(fc.string(), fc.constantFrom('0', '9'.repeat(400), '"a";r=0;t=', '1:11 GMT'));
  const headers = fc.dictionary(fc.constantFrom(...headerNames.split(' ')), headerValue);
  const status = fc.oneof(fc.constant(403), fc.integer({ min: 400, max: 599 }));
  const toProblem = fc.constantFrom(undefined, (body) => body.errors);

  const property = fc.asyncProperty(
    status,
    headers,
    body,
    toProblem,
    async (status, headers, body, toProblem) => {
      const fetch = async () => new Response(body, { status, headers });
      const error = await failureOf(quickClient({ fetch, toProblem, retry: false }).get('orders'));
      expect(error).toBeInstanceOf(ProblemError);
      expect(error.status).toBe(status);
      expect(error.retryAfter ?? 0).toBeGreaterThanOrEqual(0);
      const { type, typeUri, title = '', detail = '', instance = '', fieldErrors } = error;
      const texts = [
        type,
        typeUri,
        title,
        detail,
        instance,
        ...fieldErrors.flatMap((each) => [...each.path, each.detail]),
      ];
      expect(texts.filter((text) => typeof text !== 'string')).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
