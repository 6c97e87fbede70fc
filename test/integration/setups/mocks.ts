import { http } from 'msw';
import { setupServer } from 'msw/node';
import { request } from 'undici';
import { onTestFinished } from 'vitest';
import { serve } from '../../support/socket-server.js';
import { everyday } from './programs/everyday.js';

/** The mocks get their answers from the real API, which is on another origin. */
async function askApi(url: URL, method: string, headers: object, body: Buffer) {
  const { host: _host, ...sent } = headers;
  const answer = await request(url, { method, headers: sent, body: body.length > 0 ? body : undefined });
  return [answer.statusCode, Buffer.from(await answer.body.arrayBuffer()), answer.headers] as const;
}

/** The origin to mock. A request that gets past the mock is refused there. */
const mockedOrigin = async () => (await serve((_, response) => response.writeHead(418).end())).url;

export async function withMsw(options) {
  const origin = await mockedOrigin();
  const server = setupServer(
    http.all(`${origin}/*`, async ({ request }) => {
      const url = new URL(request.url.slice(origin.length), options.baseUrl);
      const sent = Buffer.from(await request.arrayBuffer());
      const [status, body, headers] = await askApi(
        url,
        request.method,
        Object.fromEntries(request.headers),
        sent,
      );
      return new Response(body, { status, headers });
    }),
  );
  server.listen({ onUnhandledRequest: 'bypass' });
  onTestFinished(() => server.close());
  return everyday({ ...options, baseUrl: `${origin}/v1` });
}

export async function withNock(options) {
  const origin = await mockedOrigin();
  // Importing it is what patches `fetch`.
  const { default: nock } = await import('nock');
  onTestFinished(() => nock.restore());
  for (const method of ['GET', 'POST']) {
    nock(origin)
      .persist()
      .intercept(/.*/, method)
      .reply(function (path, body) {
        const sent = Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
        return askApi(new URL(path, options.baseUrl), method, this.req.headers, sent);
      });
  }
  return everyday({ ...options, baseUrl: `${origin}/v1` });
}
