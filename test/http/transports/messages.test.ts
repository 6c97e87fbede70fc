import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { answer, begin, closed, listenRaw, ok, play, refusingUrl, reset } from './servers.js';
import { DEFAULT, DIRECT, FETCH, STACKS, UNDICI } from './transports.js';

const json = { amount: 5 };
const to = (status: number, location: string) => answer(status, { location });

describe.each(STACKS)('$name', ({ connect }) => {
  test.each([
    ['text', 'größe', 'größe', 'text/plain;charset=UTF-8'],
    ['a view of bytes', new TextEncoder().encode('abcd').subarray(1, 3), 'bc', undefined],
    ['a Blob', new Blob(['a,', 'b'], { type: 'text/csv' }), 'a,b', 'text/csv'],
    ['an empty Blob', new Blob([]), '', undefined],
    ['no body', undefined, '', undefined],
  ])('sends %s with its type and length, again on a retry', async (_, body, sent, type) => {
    const { url, seen } = await play(reset, ok);
    await connect(url).put('a b', { body, query: { q: 'ü' } });
    const expected = ['/a%20b?q=%C3%BC', sent, type, `${Buffer.byteLength(sent)}`];
    expect(
      seen.map(({ url, body, headers }) => [url, body, headers['content-type'], headers['content-length']]),
    ).toEqual([expected, expected]);
  });

  test('a space before the colon of a header does not hide that the write succeeded', async () => {
    const raw = 'HTTP/1.1 201 Created\r\nX-Frame-Options : deny\r\nContent-Length: 2\r\n\r\n{}';
    const { port } = await listenRaw((socket) => socket.end(raw));
    const result = await connect(`http://127.0.0.1:${port}`)
      .request('POST', 'a', { json })
      .catch((error) => error);
    // A strict parser may refuse such an answer, which leaves the write in doubt.
    expect([201, 'unknown']).toContain(result.status ?? result.outcome);
  });

  test('sends a form with the same boundary on a retry', async () => {
    const { url, seen } = await play(reset, ok);
    const body = new FormData();
    body.set('file', new File(['contents'], 'a.txt'));
    await connect(url).put('a', { body });
    const [first, second] = seen;
    expect(second.body).toBe(first.body);
    const form = await new Response(second.body, { headers: second.headers }).formData();
    expect(await form.get('file').text()).toBe('contents');
  });

  test('reads headers in any case or repeated, and skips an interim answer', async () => {
    const lines = ['Set-Cookie: a=1', 'SET-COOKIE: b=2', 'Idempotent-REPLAYED:  true', 'Content-Length: 0'];
    const { host } = await listenRaw((socket) =>
      socket.write(
        `HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 201 OK\r\n${lines.join('\r\n')}\r\n\r\n`,
      ),
    );
    const { status, headers, replayed } = await connect(`http://${host}`).request('GET', 'a');
    expect([status, replayed, headers.get('link')]).toEqual([201, true, null]);
    expect(headers.getSetCookie()).toEqual(['a=1', 'b=2']);
  });

  test('keeps each byte of a header value', async () => {
    // In UTF-8 it ends with the byte that Latin-1 reads as a no-break space.
    const name = Buffer.from('voilà').toString('latin1');
    const { host } = await listenRaw((socket) => socket.write('HTTP/1.1 204 OK\r\nName: voilà\r\n\r\n'));
    expect((await connect(`http://${host}`).request('GET', 'a')).headers.get('name')).toBe(name);
  });

  test.each([
    [304, 'Content-Length: 120'],
    [304, 'Transfer-Encoding: chunked'],
    [204, 'Content-Length: 120'],
  ])('a %i with %s has no body to wait for', async (status, line) => {
    const { host } = await listenRaw((socket) => socket.write(`HTTP/1.1 ${status} OK\r\n${line}\r\n\r\n`));
    const result = await connect(`http://${host}`, { timeout: Infinity })
      .request('GET', 'a', { headers: { 'if-none-match': '"a"' } })
      .catch((error) => error);
    expect(result).toMatchObject({ status, attempts: 1 });
  });

  test('a request that is declined with a 421 goes once more, and no further', async () => {
    const { url, seen } = await play(answer(421), ok, answer(421));
    expect(await connect(url).post('a', { json })).toEqual({ ok: true });
    expect(await failureOf(connect(url).post('a', { json }))).toMatchObject({
      status: 421,
      outcome: 'not-applied',
    });
    expect(seen.map(({ body }) => body)).toEqual(Array(4).fill('{"amount":5}'));
  });

  test.each([
    ['no body', answer(421)],
    ['a body', answer(421, {}, 'Ask another server.')],
    ['a body that never ends', begin(421)],
  ])('after a 421 with %s, the request goes on another connection', async (_, declined) => {
    const { url, seen } = await play(declined, ok);
    expect(await connect(url).post('a', { json })).toEqual({ ok: true });
    expect(seen[1].socket).not.toBe(seen[0].socket);
  });

  test('a stream that is declined with a 421 is not resent, and its connection is not used again', async () => {
    const { url, seen } = await play(answer(421), ok);
    const api = connect(url);
    expect((await failureOf(api.post('a', { body: new Blob(['a']).stream() }))).status).toBe(421);
    await closed(seen);
    expect(seen).toHaveLength(1);
  });

  test('a body in tiny chunks is read whole', async () => {
    const chunks = '3\r\nabc\r\n'.repeat(100_000);
    const { host } = await listenRaw((socket) =>
      socket.write(`HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n${chunks}0\r\n\r\n`),
    );
    expect(await connect(`http://${host}`).get('a', { as: 'text' })).toBe('abc'.repeat(100_000));
  });

  describe('redirects', () => {
    test('a 307 resends a write with its body and key', async () => {
      const { url, seen } = await play(to(307, '/b'), ok);
      const { idempotencyKey } = await connect(url, { idempotency: true }).request('POST', 'a', { json });
      const headers = { 'idempotency-key': `"${idempotencyKey}"` };
      expect(seen[1]).toMatchObject({ method: 'POST', url: '/b', body: '{"amount":5}', headers });
    });

    test('after a 303, a retry fetches the result and does not resend the write', async () => {
      const { url, seen } = await play(to(303, '/b'), reset, ok);
      expect(await connect(url, { idempotency: true }).post('a', { json })).toEqual({ ok: true });
      expect(seen.map(({ method, url }) => `${method} ${url}`)).toEqual(['POST /a', 'GET /b', 'GET /b']);
    });

    test('a 302 to a write is in doubt, and is not turned into a GET', async () => {
      const { url, seen } = await play(to(302, '/b'), ok);
      expect(await failureOf(connect(url).post('a', { json }))).toMatchObject({
        status: 302,
        outcome: 'unknown',
      });
      expect(seen).toHaveLength(1);
    });

    test('another origin gets no added header, and no write', async () => {
      const other = await play(ok);
      const { url } = await play(to(307, other.url));
      const api = connect(url, { auth: () => 'Bearer hush', headers: { 'x-api-key': 'hush' } });
      await api.get('a');
      await failureOf(api.post('a', { json }));
      expect(other.seen.map(({ method }) => method)).toEqual(['GET']);
      expect(JSON.stringify(other.seen[0].headers)).not.toContain('hush');
    });

    test('a redirect whose body never ends is followed, and its connection closed', async () => {
      const { url, seen } = await play(begin(302, { location: '/b' }), ok);
      expect(await connect(url).get('a')).toEqual({ ok: true });
      await closed(seen.slice(0, 1));
    });

    test('a loop ends after 20', async () => {
      const { url, seen } = await play(to(302, '/a'));
      expect((await failureOf(connect(url).get('a'))).status).toBe(302);
      expect(seen).toHaveLength(21);
    });

    test("redirect: 'follow' does not turn a write into a GET either", async () => {
      const { url, seen } = await play(to(302, '/b'), ok);
      const error = await failureOf(connect(url, { redirect: 'follow' }).post('a', { json }));
      expect(error).toMatchObject({ status: 302, outcome: 'unknown' });
      expect(seen.map(({ method }) => method)).toEqual(['POST']);
    });

    test.each([
      [undefined, 'unknown'],
      ['follow', 'unknown'],
    ] as const)('with redirect: %s, a refused connection after a 303 is %s', async (redirect, outcome) => {
      const { url } = await play(async (response) => to(303, await refusingUrl())(response));
      const error = await failureOf(connect(url, { redirect }).post('a', { json }));
      expect(error).toMatchObject({ name: 'NetworkError', outcome });
    });
  });
});

describe.each([FETCH, DEFAULT])('$name, as the standard for fetch says,', ({ connect }) => {
  test('drops a Host header', async () => {
    const { url, seen } = await play(ok);
    await connect(url).get('a', { headers: { host: 'front.test' } });
    expect(seen[0].headers.host).toBe(new URL(url).host);
  });

  test('refuses TRACE', async () => {
    const { url, seen } = await play(ok);
    expect(await failureOf(connect(url).request('TRACE', 'a'))).toBeInstanceOf(TypeError);
    expect(seen).toEqual([]);
  });
});

test('undiciTransport sends a Host header, and TRACE', async () => {
  const { url, seen } = await play(ok);
  await UNDICI.connect(url).request('TRACE', 'a', { headers: { host: 'front.test' } });
  expect(seen).toMatchObject([{ method: 'TRACE', headers: { host: 'front.test' } }]);
});

// `fetch` hides it behind a network error.
test.each(DIRECT)('$name reports a 407 as a refusal', async ({ connect }) => {
  const { url } = await play(answer(407));
  const error = await failureOf(connect(url).post('a', { json }));
  expect(error).toMatchObject({ status: 407, outcome: 'not-applied', attempts: 1 });
});
