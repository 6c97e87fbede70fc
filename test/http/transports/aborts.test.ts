import { getEventListeners } from 'node:events';
import { text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import { Agent } from 'undici';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { begin, closed, deferred, headersArrive, ok, play, stall, until } from './servers.js';
import { DEFAULT, owned, STACKS, TRANSPORTS } from './transports.js';

setFlagsFromString('--expose-gc');
const gc = runInNewContext('gc');

/** Node passes an abort from one Request to the next through weak references. */
async function collectGarbage(): Promise<void> {
  await setImmediate();
  gc();
  await setImmediate();
}

const json = { amount: 5 };
const reason = new Error('The user left.');

const wrapped = {
  name: 'fetch through a wrapper',
  connect: (url: string) => DEFAULT.connect(url, { fetch: (request) => fetch(request) }),
};

describe.each([...STACKS, wrapped])('$name', ({ connect }) => {
  test('a write that was aborted first is not applied, and never leaves', async () => {
    const { url, seen } = await play(ok);
    const api = connect(url);
    const error = await failureOf(api.post('a', { json, signal: AbortSignal.abort(reason) }));
    expect(error).toMatchObject({ name: 'AbortError', outcome: 'not-applied' });
    await api.get('b');
    expect(seen.map(({ url }) => url)).toEqual(['/b']);
  });

  test.each([
    ['for the headers', stall, 'unknown'],
    ['for the body', begin(200), 'applied'],
  ])('an abort while waiting %s closes the connection, after a collection too', async (_, step, outcome) => {
    const controller = new AbortController();
    const { url, seen } = await play(async (response) => {
      step(response);
      if (response.headersSent) await headersArrive();
      await collectGarbage();
      controller.abort(reason);
    });
    const error = await failureOf(
      connect(url).post('a', { json, idempotency: true, signal: controller.signal }),
    );
    expect(error).toMatchObject({ name: 'AbortError', outcome, attempts: 1 });
    expect(error.cause).toBe(reason);
    await closed(seen);
    expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
  });

  test.each([
    ['an open stream', begin(200), reason],
    ['an open gzip stream', begin(200, { 'content-encoding': 'gzip' }, gzipSync('start')), reason],
    ['an open stream, for a reason that is no Error,', begin(200), 'bored'],
  ])('an abort of %s fails its reader and closes the connection', async (_, step, why) => {
    const controller = new AbortController();
    const { url, seen } = await play(step);
    const reader = (await connect(url).get('a', { as: 'stream', signal: controller.signal })).getReader();
    await reader.read();
    const next = failureOf(reader.read());
    await collectGarbage();
    controller.abort(why);
    expect(await next).toMatchObject({ name: 'AbortError', outcome: 'not-applied', cause: why });
    await closed(seen);
  });

  test('an abort closes the connection of a stream that nobody has read', async () => {
    const controller = new AbortController();
    const { url, seen } = await play(begin(200));
    const stream = await connect(url).get('a', { as: 'stream', signal: controller.signal });
    controller.abort(reason);
    await closed(seen);
    expect(await failureOf(text(stream))).toMatchObject({ name: 'AbortError', cause: reason });
  });

  test('a stream lets go of the signal once it has ended or been cancelled', async () => {
    const { signal } = new AbortController();
    const { url, seen } = await play(ok, begin(200));
    const api = connect(url);
    expect(await text(await api.get('a', { as: 'stream', signal }))).toBe('{"ok":true}');
    await (await api.get('a', { as: 'stream', signal })).cancel();
    await closed(seen.slice(1));
    await until(() => getEventListeners(signal, 'abort').length === 0);
  });
});

test.each(TRANSPORTS)(
  '$name never sends a write that was aborted while it connected',
  async ({ connect }) => {
    const { url, seen } = await play(ok);
    const [asked, resolved] = [deferred(), deferred()];
    const lookup = (_host, _options, done) => {
      asked.resolve();
      resolved.promise.then(() => done(null, '127.0.0.1', 4));
    };
    const agent = owned(new Agent({ connections: 1, connect: { lookup, autoSelectFamily: false } }));
    const api = connect(url.replace('127.0.0.1', 'api.test'), {}, agent);
    const controller = new AbortController();
    const failure = failureOf(api.post('a', { json, signal: controller.signal }));
    await asked.promise;
    controller.abort();
    expect((await failure).name).toBe('AbortError');
    resolved.resolve();
    // With one connection, this goes after whatever was queued.
    await api.get('b');
    expect(seen.map(({ url }) => url)).toEqual(['/b']);
  },
);
