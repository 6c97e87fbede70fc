import { createClient } from 'surefetch';
import { describe, expect, test } from 'vitest';
import { runOut, useFakeClock } from '../../support/fakes.js';
import { BASE_URL } from '../../support/mock-api.js';

useFakeClock();

const MEGABYTE = 1_000_000;
const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** A client whose requests are never answered. */
const unanswered = (options = {}) =>
  createClient({ baseUrl: BASE_URL, fetch: () => new Promise(() => {}), ...options });

function formOf(...files: Blob[]) {
  const form = new FormData();
  for (const file of files) form.append('photo', file);
  return form;
}

describe('the default time limits', () => {
  const half = new Blob([new Uint8Array(MEGABYTE / 2)]);

  test.each([
    ['text', { body: 'a'.repeat(MEGABYTE) }, 130_000],
    ['text, by its bytes', { body: '€'.repeat(9000) }, 32_000],
    ['json', { json: ['a'.repeat(MEGABYTE)] }, 130_000],
    ['bytes', { body: new Float64Array(MEGABYTE / 8) }, 130_000],
    ['a Blob', { body: half }, 80_000],
    ["a form's files", { body: formOf(half, half) }, 130_000],
    [
      'a stream of declared length',
      { body: half.stream(), headers: { 'content-length': half.size } },
      80_000,
    ],
    ['a stream of unknown length', { body: half.stream() }, 30_000],
    ['less than 10 kB', { body: 'a'.repeat(9999) }, 30_000],
  ])('give an attempt a second more for each 10 kB of %s', async (_, options, limitMs) => {
    const { result, tookMs } = await runOut(unanswered().post('photos', options));
    expect(result.message).toContain(`timeout of ${limitMs} ms`);
    expect(tookMs).toBe(limitMs);
  });

  test('give the whole call as much more', async () => {
    const { result, tookMs } = await runOut(unanswered().put('photos/1', { body: half }));
    expect(result.message).toContain('deadline of 170000 ms');
    expect(tookMs).toBe(170_000);
  });

  test.each([
    ['timeout', 30_000],
    ['deadline', 120_000],
  ])('keep a %s that was stated, on a client or a call, even as the default', async (name, ms) => {
    const body = new Uint8Array(4 * MEGABYTE);
    const onClient = await runOut(
      unanswered({ [name]: ms })
        .extend({})
        .post('photos', { body }),
    );
    const onCall = await runOut(unanswered().post('photos', { body, [name]: ms }));
    expect({ onClient: onClient.tookMs, onCall: onCall.tookMs }).toEqual({ onClient: ms, onCall: ms });
  });

  test("do not pass one call's time on to the next", async () => {
    const api = unanswered();
    await runOut(api.post('photos', { body: half }));
    expect((await runOut(api.post('notes'))).tookMs).toBe(30_000);
  });

  const lateBody = () =>
    new ReadableStream({
      async pull(controller) {
        await pause(400_000);
        controller.enqueue(new TextEncoder().encode('"saved"'));
        controller.close();
      },
    });

  test.each([
    ['once it has the body', () => pause(400_000).then(() => Response.json('saved'))],
    ['at once, and ends once it has the body', async () => new Response(lateBody())],
  ])('let 4 MB leave at 10 kB a second, to a server that answers %s', async (_, fetch) => {
    const api = createClient({ baseUrl: BASE_URL, fetch });
    const { result } = await runOut(api.post('photos', { body: new Uint8Array(4 * MEGABYTE) }));
    expect(result).toBe('saved');
  });
});
