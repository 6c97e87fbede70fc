import { expect, test } from 'vitest';
import { serve } from '../../support/socket-server.js';
import { useStage } from './stage.js';

const setStage = useStage();

/** A page whose own origin redirects `/v1/old`, to itself or to another origin that allows anything. */
async function redirecting(status, { away = false, landing = 200 } = {}) {
  const seen = [];
  const listener = (request, response) => {
    const { method, url, headers } = request;
    if (method !== 'OPTIONS') seen.push({ call: `${method} ${url}`, authorization: headers.authorization });
    if (url === '/v1/old')
      return response.writeHead(status, { location: `${away ? other.url : ''}/new` }).end();
    const cors = { 'access-control-allow-origin': '*', 'access-control-allow-headers': '*, authorization' };
    response.writeHead(method === 'OPTIONS' ? 204 : landing, cors).end('{"moved":true}');
  };
  const other = await serve(listener);
  const stage = await setStage({ listener });
  const tab = await stage.openTab();
  return {
    seen,
    calls: () => seen.map(({ call }) => call),
    bearer: `Bearer ${stage.tenant}`,
    send: (method, options = {}) =>
      tab.evaluate(
        ([method, options]) => summarize(api.request(method, 'old', { baseUrl: '/v1', ...options })),
        [method, options],
      ),
  };
}

test('a read follows a redirect, and keeps Authorization on its own origin', async () => {
  const { send, seen, bearer } = await redirecting(302);
  expect(await send('GET', { headers: { 'accept-language': 'de' } })).toMatchObject({
    data: { moved: true },
  });
  expect(seen).toEqual(
    ['GET /v1/old', 'GET /v1/old', 'GET /new'].map((call) => ({ call, authorization: bearer })),
  );
});

test('a read that leaves the origin loses Authorization', async () => {
  const { send, seen } = await redirecting(307, { away: true });
  expect(await send('GET')).toMatchObject({ data: { moved: true } });
  expect(seen.at(-1)).toEqual({ call: 'GET /new', authorization: undefined });
});

test('a read with a header that the browser would forward does not leave the origin', async () => {
  const { send, calls } = await redirecting(302, { away: true });
  const error = await send('GET', { headers: { 'x-api-key': 'secret' }, retry: false });
  expect(error.name).toBe('NetworkError');
  expect(calls()).toEqual(['GET /v1/old', 'GET /v1/old']);
});

test.each([301, 302, 303, 307, 308])(
  'a write that meets a %i is sent once and left in doubt',
  async (status) => {
    const { send, calls } = await redirecting(status);
    const error = await send('POST', { json: {} });
    expect(error).toMatchObject({ name: 'RequestError', outcome: 'unknown' });
    expect(error.message).toContain('was redirected, and the browser hides where');
    expect(calls()).toEqual(['POST /v1/old']);
  },
);

test.each([
  [303, 'GET /new'],
  [307, 'POST /new'],
])("redirect: 'follow' leaves a write's %i to the browser", async (status, next) => {
  const { send, calls } = await redirecting(status);
  expect(await send('POST', { json: {}, redirect: 'follow' })).toMatchObject({ data: { moved: true } });
  expect(calls()).toEqual(['POST /v1/old', next]);
});

test('a 404 at the far end of a followed redirect does not say that the write was refused', async () => {
  const { send } = await redirecting(303, { landing: 404 });
  expect(await send('POST', { json: {}, redirect: 'follow' })).toMatchObject({
    status: 404,
    outcome: 'unknown',
  });
});
