import { gzipSync } from 'node:zlib';
import { createClient } from 'surefetch';
import { undiciTransport } from 'surefetch/undici';
import { MockAgent } from 'undici';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { answer, ok, play } from '../transports/servers.js';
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

test.each([
  ['before', (init, dispatcher) => ({ dispatcher, ...init })],
  ['after', (init, dispatcher) => ({ ...init, dispatcher })],
  ['for want of one in', (init, dispatcher) => ({ ...init, dispatcher: init.dispatcher ?? dispatcher })],
])('a dispatcher that a wrapper sets %s its init is not gone around', async (_, merge) => {
  const { url } = await serveRoute();
  const proxy = new MockAgent();
  proxy.get(url).intercept({ path: '/' }).reply(200, '"proxy"');
  vi.stubGlobal('fetch', (input, init) => nodesFetch(input, merge(init, proxy)));
  expect(await createClient().get(url)).toBe('proxy');
});

test('a Blob that a wrapper replaces is sent as the wrapper left it', async () => {
  const { url, seen } = await play(ok);
  vi.stubGlobal('fetch', (input, init) => nodesFetch(input, { ...init, body: new Blob(['sealed']) }));
  await createClient().put(url, { body: new Blob(['secret']) });
  expect(seen).toMatchObject([{ body: 'sealed' }]);
});

test('a wrapper can read a compressed answer, and the result keeps its headers', async () => {
  const headers = { 'content-encoding': 'gzip', 'set-cookie': ['a=1', 'b=2'] };
  const { url } = await play(answer(200, headers, gzipSync('"whole"')));
  const logged: string[] = [];
  vi.stubGlobal('fetch', async (input, init) => {
    const response = await nodesFetch(input, init);
    logged.push(await response.clone().text());
    return response;
  });
  const result = await createClient().request('GET', url);
  expect({ logged, data: result.data }).toEqual({ logged: ['"whole"'], data: 'whole' });
  expect(result.headers.get('content-encoding')).toBe('gzip');
  expect(result.headers.getSetCookie()).toEqual(['a=1', 'b=2']);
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
