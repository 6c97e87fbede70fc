import { createClient } from 'surefetch';
import { undiciTransport } from 'surefetch/undici';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { failureOf } from '../support/failure-of.js';
import { runModule, serveRoute } from './routes.js';

const nodesFetch = fetch;

afterEach(() => {
  vi.unstubAllGlobals();
});

test('with no option, a call goes straight to the dispatcher', async () => {
  const api = createClient({ baseUrl: (await serveRoute()).url });
  expect([await api.get('a'), await api.extend({ timeout: 5000 }).post('a', { json: {} })]).toEqual([
    'dispatcher',
    'dispatcher',
  ]);
});

test.each([
  ['a fetch of its own', { fetch: nodesFetch }],
  ['a standard option of fetch', { cache: 'no-store' }],
  ["a framework's option", { next: { revalidate: 60 } }],
  ["redirect: 'follow'", { redirect: 'follow' }],
] as const)('a call with %s goes through fetch, and the next does not', async (_, options) => {
  const api = createClient({ baseUrl: (await serveRoute()).url });
  expect([await api.get('a', options), await api.get('a')]).toEqual(['fetch', 'dispatcher']);
});

test.each([
  ['a wrapper', (...args) => nodesFetch(...args)],
  ['a spy', vi.fn(nodesFetch)],
  ['a proxy', new Proxy(nodesFetch, {})],
  ['a bound copy', nodesFetch.bind(null)],
  [
    'a wrapper that shows the original source',
    Object.assign((...args) => nodesFetch(...args), { toString: () => `${nodesFetch}` }),
  ],
])('%s of the global fetch sees calls for as long as it is in place', async (_, patched) => {
  const api = createClient({ baseUrl: (await serveRoute()).url });
  const routes = [await api.get('a')];
  vi.stubGlobal('fetch', patched);
  routes.push(await api.get('a'));
  vi.unstubAllGlobals();
  routes.push(await api.get('a'));
  expect(routes).toEqual(['dispatcher', 'fetch', 'dispatcher']);
});

test('with no global fetch at all, a call fails and does not go around it', async () => {
  const { url } = await serveRoute();
  vi.stubGlobal('fetch', undefined);
  expect(await failureOf(createClient({ retry: false }).get(url))).toBeInstanceOf(Error);
});

test('undiciTransport goes past a patched fetch', async () => {
  const { url } = await serveRoute();
  vi.stubGlobal('fetch', (...args) => nodesFetch(...args));
  expect(await createClient({ transport: undiciTransport() }).get(url)).toBe('dispatcher');
});

describe.each([
  [
    'msw',
    `const { http, HttpResponse } = await import('msw');
     const { setupServer } = await import('msw/node');
     setupServer(http.get('*', () => HttpResponse.json('mock'))).listen();`,
  ],
  ['nock', `(await import('nock')).default(url).get('/').reply(200, '"mock"');`],
  ['a stub', `globalThis.fetch = async () => Response.json('mock');`],
  [
    "undici's MockAgent",
    `const { MockAgent, setGlobalDispatcher } = await import('undici');
     const agent = new MockAgent();
     agent.get(url).intercept({ path: '/' }).reply(200, '"mock"');
     setGlobalDispatcher(agent);`,
  ],
])('%s answers', (_, setUp) => {
  const load = `const api = (await import('surefetch')).createClient();`;
  const call = 'answers.push(await api.get(url));';

  test.each([
    ['before the import', [setUp, load, call], ['mock']],
    ['after the first call', [load, call, setUp, call], ['dispatcher', 'mock']],
  ])('when it is set up %s', async (_, steps, answers) => {
    const start = `const url = '${(await serveRoute()).url}', answers = [];`;
    expect(await runModule([start, ...steps, 'console.log(JSON.stringify(answers));'].join('\n'))).toEqual(
      answers,
    );
  });
});
