import { expect, test } from 'vitest';
import { serve } from '../../support/socket-server.js';
import { useStage } from './stage.js';

const setStage = useStage();

test('with the right CORS headers, a problem arrives whole and a corrected form goes out', async () => {
  const stage = await setStage();
  const tab = await stage.openTab();

  expect(await tab.evaluate(() => pay('A', { json: { ...payment('A'), amount: -1 } }))).toMatchObject({
    name: 'ProblemError',
    status: 422,
    outcome: 'not-applied',
    fieldErrors: [{ path: ['amount'] }],
  });
  expect(await tab.evaluate(() => pay('A'))).toMatchObject({ status: 201 });
  expect(await stage.applied()).toEqual(['A']);
});

test.each([
  ['sends no CORS headers', false],
  ['does not allow the key', { allowHeaders: ['Authorization', 'Content-Type'] }],
])('if the API %s, the write fails and never goes out without its key', async (_, cors) => {
  const stage = await setStage({ cors });
  const tab = await stage.openTab();

  expect(await tab.evaluate(() => pay('A'))).toMatchObject({ name: 'NetworkError', outcome: 'unknown' });
  expect(new Set(stage.proxy.log.map(({ method }) => method))).toEqual(new Set(['OPTIONS']));
});

test('a write whose answer CORS hides has arrived, so it is in doubt and is not resent', async () => {
  const methods = [];
  const other = await serve((request, response) => {
    methods.push(request.method);
    response.end('{}');
  });
  const tab = await (await setStage()).openTab();

  const error = await tab.evaluate((url) => summarize(createClient().post(url, { body: 'text' })), other.url);
  expect(error).toMatchObject({ name: 'NetworkError', outcome: 'unknown' });
  expect(methods).toEqual(['POST']);
});

test('if the replay marker is not exposed, a replay looks new but still charges once', async () => {
  const stage = await setStage({ cors: { exposeHeaders: [] } });
  const tab = await stage.openTab();
  stage.proxy.play('cut-body');

  expect(await tab.evaluate(() => pay('A'))).toMatchObject({ status: 201, attempts: 2, replayed: false });
  expect(await stage.applied()).toEqual(['A']);
});

test.each([
  { exposeHeaders: ['Idempotent-Replayed'], outcome: 'not-applied' },
  { exposeHeaders: [], outcome: 'unknown' },
])(
  'exposing $exposeHeaders, a replayed refusal after doubt is $outcome',
  async ({ exposeHeaders, outcome }) => {
    const stage = await setStage({ cors: { exposeHeaders } });
    const tab = await stage.openTab();
    stage.proxy.play('stall');

    const options = { json: { amount: 2_000_000, currency: 'EUR', reference: 'A' }, timeout: 2000 };
    expect(await tab.evaluate((options) => pay('A', options), options)).toMatchObject({
      status: 402,
      outcome,
    });
  },
);

/** A tab, and a server on another origin that exposes only the headers named. */
async function crossOrigin(exposed, listener) {
  const { url } = await serve((request, response) => {
    response.setHeader('access-control-allow-origin', '*');
    response.setHeader('access-control-expose-headers', exposed);
    listener(request, response);
  });
  return { url, tab: await (await setStage()).openTab() };
}

test.each([
  { exposed: 'Retry-After, Date', expected: { attempts: 1, retryAfter: 3600_000 } },
  { exposed: 'Retry-After', expected: { attempts: 2, retryAfter: 0 } },
  { exposed: '', expected: { attempts: 2, retryAfter: undefined } },
])("exposing '$exposed' of a server whose clock is wrong gives $expected", async ({ exposed, expected }) => {
  const headers = { date: 'Sat, 01 Jan 2000 00:00:00 GMT', 'retry-after': 'Sat, 01 Jan 2000 01:00:00 GMT' };
  const { url, tab } = await crossOrigin(exposed, (_, response) => response.writeHead(429, headers).end());

  const error = await tab.evaluate((url) => summarize(createClient({ retry: { limit: 1 } }).get(url)), url);
  expect(error).toMatchObject({ status: 429, ...expected });
});

test.each([
  { exposed: 'Link', items: [1, 2] },
  { exposed: '', items: [1] },
])("exposing '$exposed', a walk by Link gives $items", async ({ exposed, items }) => {
  const { url, tab } = await crossOrigin(exposed, (request, response) => {
    if (request.url === '/last') response.end('[2]');
    else response.writeHead(200, { link: '</last>; rel="next"' }).end('[1]');
  });

  const walk = (url) => createClient().paginate(url, { style: byLink() }).toArray();
  expect(await tab.evaluate(walk, url)).toEqual(items);
});
