import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { createClient, memoryStore, type Progress } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { describe, expect, test } from 'vitest';
import { answer, ok, play, reset } from '../../http/transports/servers.js';
import { failureOf } from '../../support/failure-of.js';
import { broken, CLIENTS_WITH_STREAMS, connect } from './support.js';

const BODY = Buffer.alloc(300_000, 'a');
const SIZED = { 'content-length': BODY.length };
const WHOLE = { loaded: BODY.length, total: BODY.length, context: {} };

function record() {
  const reports: Progress[] = [];
  const restarts = () => reports.filter(({ loaded }, at) => loaded < reports[at - 1]?.loaded).length;
  return { reports, restarts, listener: (progress: Progress) => void reports.push(progress) };
}

describe.each(CLIENTS_WITH_STREAMS)('onDownloadProgress on $name', ({ connect }) => {
  test('starts again with each attempt, and leaves out the body of a failure', async () => {
    const steps = [answer(503, {}, 'busy'), broken(200, SIZED, BODY.subarray(1)), answer(200, SIZED, BODY)];
    const { reports, restarts, listener } = record();
    await connect((await play(...steps)).url).get('a', { as: 'bytes', onDownloadProgress: listener });
    expect(restarts()).toBe(1);
    expect(reports.every(({ total }) => total === BODY.length)).toBe(true);
    expect(reports.at(-1)).toStrictEqual(WHOLE);
  });

  test.each([
    ['of unknown length', { 'transfer-encoding': 'chunked' }, BODY],
    [
      'that is compressed',
      { 'content-encoding': 'gzip', 'content-length': gzipSync(BODY).length },
      gzipSync(BODY),
    ],
  ])('has no total for a body %s', async (_, headers, body) => {
    const { reports, listener } = record();
    const { url } = await play(answer(200, headers, body));
    await connect(url).get('a', { as: 'text', onDownloadProgress: listener });
    expect(reports.some((progress) => 'total' in progress)).toBe(false);
    expect(reports.at(-1)).toStrictEqual({ loaded: BODY.length, context: {} });
  });

  test('follows a stream, and changes nothing if it throws', async () => {
    const { reports, listener } = record();
    const onDownloadProgress = (progress: Progress) => {
      listener(progress);
      throw new Error('A bug in the progress bar.');
    };
    const { url } = await play(answer(200, SIZED, BODY));
    const body = await buffer(await connect(url, { onDownloadProgress }).get('a', { as: 'stream' }));
    expect(body.equals(BODY)).toBe(true);
    expect(reports.at(-1)).toStrictEqual(WHOLE);
  });
});

describe('onUploadProgress', () => {
  test('costs no retry, and starts again with each attempt', async () => {
    const { url, seen } = await play(reset, ok);
    const { reports, restarts, listener } = record();
    await connect(url, { idempotency: true }).post('a', { body: BODY, onUploadProgress: listener });
    expect(seen.map(({ body }) => body.length)).toEqual([BODY.length, BODY.length]);
    expect(seen[1].headers['idempotency-key']).toBe(seen[0].headers['idempotency-key']);
    expect(restarts()).toBe(1);
    expect(reports.at(-1)).toStrictEqual(WHOLE);
  });

  test("tells a client's listener whose body it is", async () => {
    const { reports, listener } = record();
    const api = connect((await play(ok)).url, { context: { app: 'survey' }, onUploadProgress: listener });
    await api.post('a', { body: BODY, context: { photo: 7 } });
    expect(reports.at(-1)).toStrictEqual({ ...WHOLE, context: { app: 'survey', photo: 7 } });
  });

  test("follows an outbox entry, by the client's option", async () => {
    const { reports, listener } = record();
    const options = { store: memoryStore(), scope: 'ann', idempotency: { retention: 3_600_000 } };
    const outbox = createOutbox(connect((await play(ok)).url, { ...options, onUploadProgress: listener }));
    await outbox.add('POST', 'a', { body: BODY });
    await outbox.flush();
    expect(reports.at(-1)).toStrictEqual(WHOLE);
  });

  test('is rejected through fetch, with nothing sent, unless there is no body', async () => {
    const { url, seen } = await play(ok);
    const api = createClient({ baseUrl: url, fetch, onUploadProgress() {} });
    const error = await failureOf(api.post('a', { body: BODY }));
    expect(error).toBeInstanceOf(TypeError);
    expect(error.message).toContain('xhrTransport()');
    expect(seen).toEqual([]);
    expect(await api.get('a')).toEqual({ ok: true });
  });
});

test('a body in tiny chunks is folded as it comes, and stays in order', async () => {
  const bytes = Uint8Array.from({ length: 12 * 1000 }, (_, at) => at % 251);
  const chunk = new Uint8Array(12);
  const chunks = Array.from({ length: 1000 }, (_, at) => bytes.slice(at * 12, at * 12 + 12));
  const body = new ReadableStream({
    pull(controller) {
      const next = chunks.shift();
      // The first chunk is overwritten long after it was read, which shows only if it is still held.
      if (chunks.length === 999) chunk.set(next as Uint8Array);
      if (chunks.length === 100) chunk.fill(0);
      if (next) controller.enqueue(chunks.length === 999 ? chunk : next);
      else controller.close();
    },
  });
  const api = createClient({ fetch: async () => new Response(body) });
  expect(await api.get('https://api.test/a', { as: 'bytes' })).toEqual(bytes);
});
