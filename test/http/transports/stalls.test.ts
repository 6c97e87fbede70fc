import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { serve } from '../../support/socket-server.js';
import { begin, closed, deferred, endless, headersArrive, ok, play, type Step, stall } from './servers.js';
import { STACKS, TRANSPORTS } from './transports.js';

/** Longer than a test may run, so that it passes only when the test moves the clock. */
const timeout = 30_000;
const json = { amount: 5 };

/** A step that runs out the attempt's time, once the client has seen any headers that `step` sends. */
function timeOutAfter(step: Step): Step {
  return async (response) => {
    step(response);
    if (response.headersSent) await headersArrive();
    vi.advanceTimersByTime(timeout);
  };
}

describe.each(STACKS)('$name', ({ connect }) => {
  beforeEach(() => {
    vi.useFakeTimers({ shouldAdvanceTime: true, toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  });
  afterEach(() => {
    vi.useRealTimers();
  });

  const halfHeaders: Step = (response) => response.socket?.write('HTTP/1.1 200 OK\r\ncontent-le');

  describe.each([
    ['before the headers', stall, 'unknown'],
    ['in the headers', halfHeaders, 'unknown'],
    ['in the body', begin(200), 'applied'],
  ])('a stall %s', (_, step, outcome) => {
    test(`times a write out as ${outcome}, and closes the connection`, async () => {
      const { url, seen } = await play(timeOutAfter(step));
      const error = await failureOf(connect(url, { timeout }).post('a', { json }));
      expect(error).toMatchObject({ name: 'TimeoutError', outcome, attempts: 1 });
      await closed(seen);
    });

    test('is retried for a read', async () => {
      const { url } = await play(timeOutAfter(step), ok);
      const result = await connect(url, { timeout }).request('GET', 'a');
      expect(result).toMatchObject({ data: { ok: true }, attempts: 2 });
    });
  });

  test('a stall in an error body still gives the status, and closes the connection', async () => {
    const { url, seen } = await play(timeOutAfter(begin(422)));
    const error = await failureOf(connect(url, { timeout }).post('a', { json }));
    expect(error).toMatchObject({ name: 'ProblemError', status: 422, outcome: 'not-applied' });
    await closed(seen);
  });

  test('an open stream outlasts the timeout and the deadline', async () => {
    const rest = deferred();
    const { url } = await play((response) => {
      response.write('first, ');
      rest.promise.then(() => response.end('last'));
    });
    const stream = await connect(url, { timeout, deadline: timeout }).get('a', { as: 'stream' });
    vi.advanceTimersByTime(2 * timeout);
    rest.resolve();
    expect(await text(stream)).toBe('first, last');
  });
});

test.each(TRANSPORTS)('$name leaves nothing open that keeps a process alive', async ({ name }) => {
  const flood = Buffer.alloc(2 ** 16, 'x');
  const steps = {
    '/stall': stall,
    '/begin': begin(200),
    '/flood': endless(200, {}, flood),
    '/error': endless(400, {}, flood),
    '/redirect': begin(302, { location: '/ok' }),
    '/ok': ok,
  };
  // The server closes nothing, so only the client can let the process end.
  const { url, server } = await serve((request, response) => steps[request.url](response));
  server.keepAliveTimeout = 0;
  const script = fileURLToPath(new URL('give-up.js', import.meta.url));
  const child = spawn(process.execPath, [script, name, url], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill());
  const [printed, [code]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  expect(JSON.parse(printed)).toEqual([
    'TimeoutError',
    'TimeoutError',
    'DecodeError',
    'ProblemError',
    'ok',
    'ok',
  ]);
  expect(code).toBe(0);
});
