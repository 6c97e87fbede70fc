import { byLink } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { serve } from '../../support/socket-server.js';
import { STACKS } from './transports.js';

/** Node writes a header one byte per character. */
const RAW = Buffer.from('/à/é').toString('latin1');

describe.each(STACKS)('on $name, a URL in raw UTF-8 is followed as it was meant', ({ connect }) => {
  test.each([
    ['a redirect', 302, { location: RAW }, (api) => api.get('start')],
    [
      'a reserved id',
      201,
      { location: RAW },
      (api) => api.post('pay', { idempotency: { reserve: 'start' } }),
    ],
    [
      'a next link',
      200,
      { link: `<${RAW}>; rel=next` },
      (api) => api.paginate('start', { style: byLink() }).toArray(),
    ],
  ])('in %s', async (_name, status, headers, call) => {
    const paths = [];
    const { url } = await serve((request, response) => {
      const first = paths.push(request.url) === 1;
      response.writeHead(first ? status : 200, first ? headers : {}).end(Buffer.from('[1]'));
    });
    await call(connect(url));
    expect(paths).toEqual(['/start', encodeURI('/à/é')]);
  });
});
