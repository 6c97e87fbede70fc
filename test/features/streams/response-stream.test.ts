import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { createClient, NetworkError } from 'surefetch';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { answer, begin, closed, ok, play, reset, type Step, stall } from '../../http/transports/servers.js';
import { failureOf } from '../../support/failure-of.js';
import { serve } from '../../support/socket-server.js';
import { broken, CLIENTS_WITH_STREAMS } from './support.js';

/** Takes longer in all than the tests' `idleTimeout`, with short gaps. */
const trickle: Step = async (response) => {
  for (let count = 0; count < 40; count++) {
    response.write('x');
    await setTimeout(15);
  }
  response.end();
};

describe.each(CLIENTS_WITH_STREAMS)('on $name', ({ connect }) => {
  describe('idleTimeout', () => {
    test.each([
      ['headers', stall],
      ['body', begin(200)],
    ])('ends a wait for the %s, which is then retried', async (_, step) => {
      const { url, seen } = await play(step, ok);
      const errors: string[] = [];
      const api = connect(url, { idleTimeout: 300, onRetry: ({ error }) => errors.push(error.message) });
      expect(await api.get('a')).toEqual({ ok: true });
      expect(errors[0]).toContain('timed out at its idleTimeout of 300 ms');
      await closed(seen.slice(0, 1));
    });

    test('leaves a write in doubt, and does not resend it', async () => {
      const { url, seen } = await play(stall);
      const error = await failureOf(connect(url).post('a', { json: {}, idleTimeout: 300 }));
      expect(error).toMatchObject({ name: 'TimeoutError', outcome: 'unknown', attempts: 1 });
      expect(seen).toHaveLength(1);
    });

    test('spares a body that keeps coming', async () => {
      const api = connect((await play(trickle)).url, { idleTimeout: 400, retry: false });
      const bodies = await Promise.all([
        api.get('a', { as: 'text' }),
        api.get('a', { as: 'stream' }).then(text),
      ]);
      expect(bodies).toEqual(['x'.repeat(40), 'x'.repeat(40)]);
    });

    test('spares an upload whose progress cannot be seen', async () => {
      const { url } = await serve(async (request, response) => response.end(await text(request)));
      async function* slowly() {
        yield Buffer.from('1');
        await setTimeout(400);
        yield Buffer.from('2');
      }
      expect(await connect(url).post('a', { body: slowly(), idleTimeout: 300 })).toBe(12);
    });

    test('does not count the time that a reader takes', async () => {
      const { url } = await play(answer(200, {}, 'x'.repeat(500_000)));
      const stream = await connect(url).get('a', { as: 'stream', idleTimeout: 300 });
      await setTimeout(400);
      expect(await text(stream)).toHaveLength(500_000);
    });
  });

  describe('a stream', () => {
    test('that stalls fails, and closes its connection', async () => {
      const { url, seen } = await play(begin(200));
      const error = await failureOf(text(await connect(url).get('a', { as: 'stream', idleTimeout: 300 })));
      expect(error).toMatchObject({ name: 'TimeoutError', outcome: 'not-applied', url: `${url}/a` });
      await closed(seen);
    });

    test('that breaks fails with the facts of its call', async () => {
      const { url } = await play(reset, broken(200, {}, 'half'));
      const stream = await connect(url).post('a', { as: 'stream', idempotencyKey: 'k' });
      const error = await failureOf(text(stream));
      expect(error).toBeInstanceOf(NetworkError);
      expect(error).toMatchObject({ method: 'POST', outcome: 'applied', idempotencyKey: 'k', attempts: 2 });
    });

    test('that is aborted fails with the reason as its cause', async () => {
      const { url, seen } = await play(begin(200));
      const controller = new AbortController();
      const stream = await connect(url).get('a', { as: 'stream', signal: controller.signal });
      controller.abort('left the page');
      await closed(seen);
      expect(await failureOf(text(stream))).toMatchObject({ name: 'AbortError', cause: 'left the page' });
    });

    test('is no way round isRefusal', async () => {
      const json = (body: string) =>
        answer(200, { 'content-type': 'application/json', 'content-length': body.length }, body);
      const { url } = await play(json('{"ok":false}'), json('{"ok":true}'));
      const api = connect(url, { isRefusal: (data: { ok: boolean }) => !data.ok });
      const error = await failureOf(api.post('a', { as: 'stream' }));
      expect(error).toMatchObject({ name: 'ProblemError', outcome: 'not-applied' });
      expect(await text(await api.post('a', { as: 'stream' }))).toBe('{"ok":true}');
    });
  });
});

test('in a browser, a stream fails if none of its promised body came', async () => {
  vi.stubGlobal('isSecureContext', true);
  onTestFinished(() => void vi.unstubAllGlobals());
  const api = createClient({ fetch: async () => new Response('', { headers: { 'content-length': '100' } }) });
  const stream = await api.get('https://api.test/a', { as: 'stream' });
  expect(await failureOf(text(stream))).toBeInstanceOf(NetworkError);
});
