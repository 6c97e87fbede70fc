import { randomBytes } from 'node:crypto';
import { openAsBlob, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { memoryStore, type Progress, type RetryEvent } from 'surefetch';
import { type UploadOptions, upload } from 'surefetch/streams';
import { describe, expect, test, vi } from 'vitest';
import { answer, ok, play } from '../../http/transports/servers.js';
import { failureOf } from '../../support/failure-of.js';
import { serve } from '../../support/socket-server.js';
import { CLIENTS, connect } from './support.js';
import {
  cutAfter,
  directory,
  type Front,
  loseResponse,
  on,
  pass,
  refuse,
  server,
  startTus,
  stored,
} from './tus-server.js';

const body = randomBytes(10_000);

const always =
  (method: string, front: Front): Front =>
  (arrival) =>
    (arrival.request.method === method ? front : pass)(arrival);

const limitTo =
  (bytes: number, front = refuse(413)): Front =>
  (arrival) =>
    (arrival.body.length > bytes ? front : pass)(arrival);

/** The server takes the chunk, and the response names another offset. */
const misreport =
  (offset: number): Front =>
  async ({ forward }) => {
    const answer = await forward();
    answer.headers.set('upload-offset', `${offset}`);
    return answer;
  };

/** The server gets the start of the chunk first, as from a request that was still on its way. */
const overtake: Front = async ({ forward, body }) => {
  await forward(body.subarray(0, 1));
  return forward();
};

describe.each(CLIENTS)('on $name', ({ connect }) => {
  test('sends a Blob with its metadata, and reports its URL before the first byte', async () => {
    const tus = await startTus();
    const starts: string[][] = [];
    const metadata = { filename: 'Zürich, 😀.jpg', draft: '', absent: undefined };
    const { url } = await upload(connect(tus.url, { auth: () => 'Bearer ann' }), 'files', {
      body: new Blob([body], { type: 'image/jpeg' }),
      metadata,
      async onStart(url) {
        await new Promise((resolve) => setTimeout(resolve, 20));
        starts.push([url, tus.methods()]);
      },
    });
    expect(starts).toEqual([[url, 'POST']]);
    expect(stored(url).equals(body)).toBe(true);
    expect((await tus.describe(url)).metadata).toEqual({ filename: metadata.filename, draft: null });
    expect(tus.seen.map(({ headers }) => headers.authorization)).toEqual(['Bearer ann', 'Bearer ann']);
  });

  test("resumes from the server's offset after a stall", async () => {
    const stall: Front = ({ forward, body }) => void forward(body.subarray(0, 4000));
    const tus = await startTus(on('PATCH', stall));
    const { url } = await upload(connect(tus.url), 'files', { body, idleTimeout: 1000 });
    expect(stored(url).equals(body)).toBe(true);
    expect(tus.seen.at(-1)).toMatchObject({ headers: { 'upload-offset': '4000' }, size: 6000 });
  });
});

test('sends a file on disk through dropped connections in mid-chunk, straight to the real server', async () => {
  const file = randomBytes(20e6);
  writeFileSync(join(directory, 'source'), file);
  let cuts = 0;
  const { url: baseUrl } = await serve((request, response) => {
    const { socket } = request;
    const cutAt = socket.bytesRead + 4e6;
    const cut = () => {
      if (socket.bytesRead < cutAt || socket.destroyed) return;
      cuts++;
      socket.destroy();
    };
    socket.on('data', cut);
    response.on('close', () => socket.off('data', cut));
    return server.handle(request, response);
  });
  const { url } = await upload(connect(baseUrl), 'files', {
    body: await openAsBlob(join(directory, 'source')),
  });
  expect(stored(url).equals(file)).toBe(true);
  expect(cuts).toBeGreaterThanOrEqual(4);
});

test.each([
  ['a dropped connection', on('PATCH', cutAfter(4000)), 'POST PATCH HEAD PATCH'],
  ['a lost response to the last byte', on('PATCH', loseResponse), 'POST PATCH HEAD'],
  ['a lost response to its creation', on('POST', loseResponse), 'POST POST PATCH'],
  ['a 409', on('PATCH', overtake), 'POST PATCH HEAD PATCH'],
  ['a 423', on('PATCH', refuse(423)), 'POST PATCH HEAD PATCH'],
  ['a 502', on('PATCH', refuse(502)), 'POST PATCH HEAD PATCH'],
  ['a 429 that names a wait', on('PATCH', refuse(429, { 'retry-after': '0.01' })), 'POST PATCH HEAD PATCH'],
  ['an offset past the end', on('PATCH', misreport(20_000)), 'POST PATCH HEAD'],
  ['an expiry', on('PATCH', refuse(410)), 'POST PATCH HEAD POST PATCH'],
])('continues through %s, with no key and no check', async (_, front, methods) => {
  const tus = await startTus(front);
  const check = vi.fn();
  const api = connect(tus.url, { idempotency: true, reconcile: { check }, store: memoryStore() });
  const { url } = await upload(api, 'files', { body });
  expect(stored(url).equals(body)).toBe(true);
  expect(tus.methods()).toBe(methods);
  expect(tus.seen.filter(({ headers }) => headers['idempotency-key'])).toEqual([]);
  expect(check).not.toHaveBeenCalled();
});

test('continues for as long as each resume makes progress, and calls onRetry for each', async () => {
  const tus = await startTus(always('PATCH', cutAfter(2000)));
  const retries: RetryEvent[] = [];
  const api = connect(tus.url, { retry: { limit: 1 }, onRetry: (event) => retries.push(event) });
  const { url } = await upload(api, 'files', { body });
  expect(stored(url).equals(body)).toBe(true);
  expect(retries.map(({ error }) => error.name)).toEqual(Array(4).fill('NetworkError'));
});

test('reports progress across chunks, and never goes back', async () => {
  const tus = await startTus(on('PATCH', pass, cutAfter(100)));
  const file = new Uint8Array(17 * 2 ** 20);
  const reports: Progress[] = [];
  await upload(connect(tus.url), 'files', {
    body: file,
    context: { photo: 7 },
    onUploadProgress: (progress) => reports.push(progress),
  });
  const loaded = reports.map(({ loaded }) => loaded);
  expect(tus.methods()).toBe('POST PATCH PATCH HEAD PATCH');
  expect(loaded).toEqual([...new Set(loaded)].sort((a, b) => a - b));
  expect(reports.at(-1)).toEqual({ loaded: file.length, total: file.length, context: { photo: 7 } });
  expect(new Set(reports.map(({ total }) => total))).toEqual(new Set([file.length]));
});

test('halves its chunks after each 413, which uses up no retry', async () => {
  const tus = await startTus(limitTo(3000));
  const { url } = await upload(connect(tus.url), 'files', { body, retry: false });
  expect(stored(url).equals(body)).toBe(true);
  const sizes = tus.seen.filter(({ method }) => method === 'PATCH').map(({ size }) => size);
  expect(sizes).toEqual([10_000, 5000, 2500, 2500, 2500, 2500]);
});

test('gets past a proxy whose 413 is lost in a reset', async () => {
  const tus = await startTus(limitTo(2 ** 20, cutAfter(0)));
  const file = randomBytes(5e6);
  const { url } = await upload(connect(tus.url), 'files', { body: file });
  expect(stored(url).equals(file)).toBe(true);
});

test.each([
  ['nothing', new Uint8Array(0), Buffer.alloc(0)],
  ['part of a buffer', new DataView(new Uint8Array([1, 2, 3, 4]).buffer, 1, 2), Buffer.from([2, 3])],
])('sends %s', async (_, body, expected) => {
  const tus = await startTus();
  expect(stored((await upload(connect(tus.url), 'files', { body })).url)).toEqual(expected);
});

describe('from', () => {
  async function begin() {
    const tus = await startTus(on('PATCH', cutAfter(4000)));
    let from = '';
    await failureOf(
      upload(connect(tus.url), 'files', { body, retry: false, onStart: (url) => (from = url) }),
    );
    tus.seen.length = 0;
    const onStart = vi.fn();
    const goOn = (options?: Partial<UploadOptions>) =>
      upload(connect(tus.url), 'files', { body, from, onStart, ...options });
    return { tus, from, onStart, goOn };
  }

  test('sends only the rest, and nothing once the upload is whole', async () => {
    const { tus, from, onStart, goOn } = await begin();
    expect([await goOn(), await goOn()]).toEqual([{ url: from }, { url: from }]);
    expect(stored(from).equals(body)).toBe(true);
    expect(tus.seen.map(({ method, size }) => `${method} ${size}`)).toEqual([
      'HEAD 0',
      'PATCH 6000',
      'HEAD 0',
    ]);
    expect(onStart).not.toHaveBeenCalled();
  });

  test.each([404, 410, 403])('is not started again after a %i, since it may be finished', async (status) => {
    const { tus, goOn } = await begin();
    tus.front = on('HEAD', refuse(status));
    const error = await failureOf(goOn());
    expect(error).toMatchObject({
      status,
      outcome: 'unknown',
      message: expect.stringContaining('not started again'),
    });
    expect(tus.methods()).toBe('HEAD');
  });

  test('asks again while the upload is locked', async () => {
    const { tus, from, goOn } = await begin();
    tus.front = on('HEAD', refuse(423));
    expect([await goOn(), tus.methods()]).toEqual([{ url: from }, 'HEAD HEAD PATCH']);
  });

  test('rejects a body of another size', async () => {
    const { tus, goOn } = await begin();
    await expect(goOn({ body: body.subarray(1) })).rejects.toThrow('not of a body of 9999 bytes');
    expect(tus.methods()).toBe('HEAD');
  });
});

test('sends nothing to another origin', async () => {
  const other = await play(ok);
  const location = `${other.url}/files/1`;
  const created = connect((await play(answer(201, { location }))).url);
  await expect(upload(created, 'files', { body })).rejects.toThrow('another origin');
  await expect(upload(created, 'files', { body, from: location })).rejects.toThrow('another origin');
  const redirected = await startTus(on('PATCH', refuse(307, { location })));
  await expect(upload(connect(redirected.url), 'files', { body })).rejects.toThrow('with 307');
  expect(other.seen).toEqual([]);
});

test.each([
  [
    'resumes that make no progress',
    always('PATCH', cutAfter(0)),
    { name: 'NetworkError', outcome: 'unknown' },
    3,
  ],
  [
    'a server that takes nothing',
    always('PATCH', refuse(204, { 'upload-offset': '0' })),
    { name: 'NetworkError' },
    3,
  ],
  ['an outage', always('PATCH', refuse(503)), { name: 'ProblemError', status: 503, outcome: 'unknown' }, 3],
  ['a long wait', always('PATCH', refuse(429, { 'retry-after': '3600' })), { retryAfter: 3_600_000 }, 1],
  [
    'a rejection',
    always('PATCH', refuse(403)),
    { name: 'ProblemError', status: 403, outcome: 'not-applied' },
    1,
  ],
  ['a 413 at any size', always('PATCH', refuse(413)), { status: 413, outcome: 'not-applied' }, 5],
  ['uploads that are always forgotten', always('PATCH', refuse(404)), { status: 404 }, 4],
  [
    'a page that is not from tus',
    always('PATCH', refuse(200)),
    { name: 'DecodeError', outcome: 'unknown' },
    1,
  ],
  ['a wrong path', refuse(404), { status: 404, outcome: 'not-applied', attempts: 1 }, 0],
  ['a creation with no Location', refuse(201), { name: 'DecodeError', outcome: 'not-applied' }, 0],
])('gives up on %s', async (_, front, expected, chunks) => {
  const tus = await startTus(front);
  expect(await failureOf(upload(connect(tus.url), 'files', { body, retry: { limit: 2 } }))).toMatchObject(
    expected,
  );
  expect(tus.seen.filter(({ method }) => method === 'PATCH')).toHaveLength(chunks);
});

test('sends no byte after onStart has thrown or aborted', async () => {
  const tus = await startTus();
  const api = connect(tus.url);
  const cause = new Error('The disk is full.');
  const thrown = await failureOf(upload(api, 'files', { body, onStart: () => Promise.reject(cause) }));
  expect([thrown.name, thrown.cause, thrown.outcome]).toEqual(['RequestError', cause, 'not-applied']);
  const controller = new AbortController();
  const options = { body, signal: controller.signal, onStart: () => controller.abort() };
  expect(await failureOf(upload(api, 'files', options))).toMatchObject({
    name: 'AbortError',
    outcome: 'not-applied',
  });
  expect(tus.methods()).toBe('POST POST');
});

test.each([
  [{ body: 'text' }, 'body must be a Blob or bytes'],
  [{ body, metadata: { 'file name': 'a' } }, 'no space or comma'],
  [{ body, metadata: { size: 1 } }, 'metadata.size must be a string'],
  [{ body, chunkSize: 0 }, 'chunkSize must be'],
  [{ body, origins: 'https://a.test' }, 'origins must be'],
  [{ body, origins: ['a.test'] }, 'origins must be'],
  [{ body, origins: ['https://a.test/files'] }, 'origins must be'],
  [{ body, from: 7 }, 'from must be'],
  [{ body, intent: 'photo' }, 'intent is not an option'],
])('rejects bad options, with nothing sent: %#', async (options, message) => {
  const { url, seen } = await play(ok);
  const error = await failureOf(upload(connect(url), 'files', options as never));
  expect([error.name, error.message, seen]).toEqual(['TypeError', expect.stringContaining(message), []]);
});

test('arrives byte for byte through dropped connections, lost responses, wrong offsets, 413s and expiry, unless it may be finished', async () => {
  const tus = await startTus();
  const expire: Front = async ({ request, forward }) => {
    await tus.forget(request.url as string);
    return forward();
  };
  const fault = fc.oneof(
    fc.nat(3000).map(cutAfter),
    fc.nat(12_000).map(misreport),
    fc.constantFrom(pass, loseResponse, overtake, expire, refuse(503)),
  );
  const property = fc.asyncProperty(
    fc.integer({ min: 1, max: body.length }),
    fc.integer({ min: 2000, max: 12_000 }),
    fc.array(fault, { maxLength: 5 }),
    fc.array(fc.constantFrom(pass, loseResponse), { maxLength: 3 }),
    async (size, limit, chunkFaults, headFaults) => {
      const [chunks, heads] = [on('PATCH', ...chunkFaults), on('HEAD', ...headFaults)];
      tus.front = (arrival) =>
        (arrival.body.length > limit ? refuse(413) : arrival.body.length ? chunks : heads)(arrival);
      const starts: string[] = [];
      const api = connect(tus.url, { retry: { limit: 10, budget: false } });
      const sent = body.subarray(0, size);
      tus.finishes.length = 0;
      try {
        const { url } = await upload(api, 'files', { body: sent, onStart: (url) => starts.push(url) });
        expect([url, stored(url).equals(sent)]).toEqual([starts.at(-1), true]);
      } catch (error) {
        expect(error).toMatchObject({
          outcome: 'unknown',
          message: expect.stringMatching(/may have (failed|finished)/),
        });
      }
      expect(tus.finishes.length).toBeLessThanOrEqual(1);
    },
  );
  await fc.assert(property, { seed: 21, numRuns: 60 });
}, 60_000);
