import { createHash, randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { serve } from '../../support/socket-server.js';
import { bundle, useStage } from './stage.js';

const setStage = useStage();

const script = bundle('transfers-page.js');

/** A page whose `api` and `pay` use `xhrTransport()`. */
async function open(options = {}) {
  const stage = await setStage(options);
  const tab = await stage.openTab();
  await tab.addScriptTag({ content: script });
  return { ...stage, tab };
}

describe('a 10 MB upload reports progress, is retried under its key and is applied once', () => {
  test.each(['a call', 'the outbox'])('from %s', async (way) => {
    const { tab, proxy, posts, db, tenant } = await open();
    proxy.play('cut-body');
    const { reports, digest } = await tab.evaluate(async (way) => {
      const reports = [];
      const body = receipt();
      const watched = api.extend({ onUploadProgress: (progress) => reports.push(progress) });
      if (way === 'a call') await watched.post('receipts', { body });
      else {
        await new Promise((onDelivered) => {
          const outbox = createOutbox(watched, { onDelivered: () => onDelivered() });
          outbox.add('POST', 'receipts', { body }).then(() => outbox.start());
        });
      }
      return { reports, digest: await sha256(body.get('file')) };
    }, way);

    const { total } = reports.at(-1);
    expect(total).toBeGreaterThan(10 * 2 ** 20);
    expect(reports.at(-1).loaded).toBe(total);
    expect(reports.filter(({ loaded }, at) => loaded < reports[at - 1]?.loaded)).toHaveLength(1);
    expect(posts()).toMatchObject([{ key: expect.any(String) }, { key: posts()[0].key, replayed: true }]);
    const { rows } = await db.query('select sha256 from receipts where tenant = $1', [tenant]);
    expect(rows).toEqual([{ sha256: digest }]);
  });
});

describe('through XHR', () => {
  test('a keyed payment is retried through every fault, and charged once', async () => {
    const { tab, proxy, applied } = await open();
    proxy.play('drop-request', 'drop-response', 'cut-body', 'stall', '503', '429', '401');
    const result = await tab.evaluate(() => pay('A', { timeout: 3000, retry: { limit: 10 } }));
    expect(result).toMatchObject({ status: 201, replayed: true, data: { reference: 'A' } });
    expect(await applied()).toEqual(['A']);
  });

  test('a refusal is a problem with its field errors', async () => {
    const { tab } = await open();
    const error = await tab.evaluate(() => pay('A', { json: { ...payment('A'), amount: -1 } }));
    expect(error).toMatchObject({ status: 422, outcome: 'not-applied', fieldErrors: [{ path: ['amount'] }] });
  });

  test("a 429 to the browser's hidden copy does not cost the intent its key", async () => {
    const { tab, proxy, applied } = await open();
    await tab.evaluate(() => api.get('orders'));
    proxy.play('drop-response', '429');
    expect(await tab.evaluate(() => pay('A', { retry: false }))).toMatchObject({ outcome: 'unknown' });
    await tab.evaluate(() => pay('A'));
    expect(await applied()).toEqual(['A']);
  });

  test('an abort or a stall leaves the outcome unknown', async () => {
    const { tab, proxy } = await open();
    const { played } = proxy.play('stall', 'stall');
    expect(await tab.evaluate(() => pay('A', { idleTimeout: 1000, retry: false }))).toMatchObject({
      name: 'TimeoutError',
      outcome: 'unknown',
    });
    await tab.evaluate(() => {
      window.controller = new AbortController();
      window.paying = pay('B', { signal: controller.signal });
    });
    await played;
    await tab.evaluate(() => controller.abort());
    expect(await tab.evaluate(() => paying)).toMatchObject({ name: 'AbortError', outcome: 'unknown' });
  });

  test('a payment fails in doubt while offline, and keeps its key for later', async () => {
    const { tab, profile, applied } = await open();
    await profile.setOffline(true);
    const error = await tab.evaluate(() => pay('A'));
    expect(error).toMatchObject({ name: 'NetworkError', outcome: 'unknown', attempts: 4 });
    await profile.setOffline(false);
    expect(await tab.evaluate(() => pay('A'))).toMatchObject({ idempotencyKey: error.idempotencyKey });
    expect(await applied()).toEqual(['A']);
  });

  test('a write that CORS stops is a NetworkError', async () => {
    const { tab, applied } = await open({ cors: false });
    expect(await tab.evaluate(() => pay('A'))).toMatchObject({ name: 'NetworkError' });
    expect(await applied()).toEqual([]);
  });

  test('bytes come back unchanged, whole or as a stream', async () => {
    const { tab } = await open({ listener: (request, response) => request.pipe(response) });
    const echoes = await tab.evaluate(async () => {
      const options = { baseUrl: '/', body: Uint8Array.of(0xff, 0xfe, 0, 0x80) };
      const stream = await api.post('echo', { ...options, as: 'stream' });
      const streamed = new Uint8Array(await new Response(stream).arrayBuffer());
      return [[...(await api.post('echo', { ...options, as: 'bytes' }))], [...streamed]];
    });
    expect(echoes).toEqual(Array(2).fill([0xff, 0xfe, 0, 0x80]));
  });

  test('what it cannot honour is refused, with nothing sent', async () => {
    const { tab, posts } = await open();
    const messages = await tab.evaluate(() => {
      const refused = [
        { json: {}, credentials: 'omit' },
        { body: new Blob(['a']).stream(), onUploadProgress() {} },
      ];
      return Promise.all(refused.map((options) => api.post('payments', options).catch(String)));
    });
    expect(messages).toEqual([
      expect.stringMatching(/^TypeError.*omit/),
      expect.stringMatching(/^TypeError.*Blob/),
    ]);
    expect(posts()).toEqual([]);
  });

  test('a write that it redirected is in doubt and is not sent again, unless the caller trusts redirects', async () => {
    const seen = [];
    const listener = ({ url }, response) => {
      seen.push(url);
      response.writeHead(Number(url.slice(1)) || 200, { location: '/new' }).end('{"moved":true}');
    };
    const { tab } = await open({ listener });
    const post = (path, options = {}) =>
      tab.evaluate(
        ([path, options]) => summarize(api.request('POST', path, { baseUrl: '/', json: {}, ...options })),
        [path, options],
      );
    for (const status of [301, 302, 303, 307, 308]) {
      expect(await post(`${status}`)).toMatchObject({ name: 'RequestError', outcome: 'unknown' });
      expect(seen.splice(0)).toEqual([`/${status}`, '/new']);
    }
    expect(await post('307', { redirect: 'follow' })).toMatchObject({ data: { moved: true } });
    expect(await post('é f?q=a|b#c')).toMatchObject({ status: 200 });
  });

  test('a read keeps the protection of fetch against a redirect to another origin', async () => {
    const seen = [];
    const other = await serve((request, response) => response.end(`${seen.push(request.method)}`));
    const { tab } = await open({
      listener: (_, response) => response.writeHead(302, { location: other.url }).end(),
    });
    const options = { baseUrl: '/', headers: { 'x-api-key': 'secret' } };
    expect(await tab.evaluate((options) => summarize(api.get('old', options)), options)).toHaveProperty(
      'outcome',
    );
    expect(seen).toEqual([]);
  });

  test("a POST's events arrive before its stream ends", async () => {
    const listener = (_, response) =>
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: a\n\n');
    const { tab } = await open({ listener });
    const first = await tab.evaluate(async () => {
      for await (const { data } of events(api, 'chat', { baseUrl: '/', method: 'POST', json: {} }))
        return data;
    });
    expect(first).toBe('a');
  });
});

describe('download', () => {
  /** Compresses when it may, as nginx does, and otherwise cuts each answer after 100 kB. */
  const serving = (file, exposed) => (request, response) => {
    const { range = '', 'accept-encoding': encodings = '' } = request.headers;
    response
      .setHeader('access-control-allow-origin', '*')
      .setHeader('access-control-allow-headers', '*, authorization');
    response.setHeader('access-control-expose-headers', exposed).setHeader('cache-control', 'no-store');
    if (request.method === 'OPTIONS') return response.end();
    if (encodings.includes('gzip')) {
      return response.writeHead(200, { etag: 'W/"1"', 'content-encoding': 'gzip' }).end(gzipSync(file));
    }
    const start = Number.parseInt(range.slice(6), 10);
    if (start >= file.length) return response.writeHead(416).end();
    const part = {
      'content-range': `bytes ${start}-${file.length - 1}/${file.length}`,
      'content-length': file.length - start,
    };
    response.writeHead(206, { etag: '"1"', ...part });
    response.write(file.subarray(start, start + 100_000), () => setTimeout(() => response.destroy(), 100));
  };

  test.each([
    ['resumes from another origin', randomBytes(450_000), 'ETag, Content-Range', 5],
    ['asks again with no Range where CORS hides Content-Range', randomBytes(450_000), '', 2],
    ['gives an empty file', Buffer.alloc(0), 'ETag, Content-Range', 2],
  ])('%s', async (_, file, exposed, requests) => {
    const { url } = await serve(serving(file, exposed));
    const { tab } = await open();
    const { digest, attempts } = await tab.evaluate(async (baseUrl) => {
      let attempts = 0;
      const digest = await sha256(await download(api, 'file', { baseUrl, onAttempt: () => attempts++ }));
      return { digest, attempts };
    }, url);
    expect(digest).toBe(createHash('sha256').update(file).digest('hex'));
    expect(attempts).toBeGreaterThanOrEqual(requests);
  });
});
