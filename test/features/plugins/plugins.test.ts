import { RequestError } from 'surefetch';
import { describe, expect, test, vi } from 'vitest';
import {
  deferred,
  fakeFetch,
  quickClient,
  runOut,
  socketError,
  stall,
  useFakeClock,
} from '../../support/fakes.js';
import { reply } from '../../support/mock-api.js';

useFakeClock();

const created = reply(201, { id: 1 });
const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
const boom = new Error('boom');

/** Makes a keyed POST through `plugins`, and gives its data or error and what the server saw. */
async function post(plugins, replies = [created], options = {}) {
  const { fetch, seen } = fakeFetch(...replies);
  const api = quickClient({ fetch, idempotency: true, plugins });
  return { ...(await runOut(api.post('payments', { json: {}, ...options }))), seen };
}

test('plugins add up through extend and on a call, the first outermost, with attempts inside calls', async () => {
  const steps = [];
  const around = (name) => (_, next) => {
    steps.push(`>${name}`);
    return next().finally(() => steps.push(`<${name}`));
  };
  const named = (name) => ({ call: around(name.toUpperCase()), attempt: around(name) });
  const { fetch } = fakeFetch(reply(503), reply(200));
  const api = quickClient({ fetch, plugins: [named('a')] }).extend({ plugins: [named('b')] });
  await runOut(api.get('orders', { plugins: [named('c')] }));
  const attempt = '>a >b >c <c <b <a';
  expect(steps.join(' ')).toBe(`>A >B >C ${attempt} ${attempt} <C <B <A`);
});

test('plugins, auth and observers see one id and the merged context, which is never sent', async () => {
  const { fetch, seen } = fakeFetch(reply(503), created);
  const views = [];
  const look = (request, next) => {
    const { id, method, url, route, scope, context, attempt } = request;
    views.push({ id, method, url, route, scope, context, attempt });
    return next();
  };
  const [auth, onSettled] = [vi.fn(() => 'Bearer a'), vi.fn()];
  const options = { fetch, auth, onSettled, scope: 'ada', plugins: [{ call: look, attempt: look }] };
  const api = quickClient({ ...options, context: { app: 'shop', user: 'nobody' } });
  await runOut(api.put('orders/{id}', { params: { id: 7 }, query: { a: 1 }, context: { user: 'hush' } }));

  const context = { app: 'shop', user: 'hush' };
  const call = {
    id: views[0].id,
    method: 'PUT',
    url: seen[0].url.href,
    route: 'orders/{id}',
    scope: 'ada',
    context,
  };
  expect(views).toEqual([call, { ...call, attempt: 1 }, { ...call, attempt: 2 }]);
  expect(auth.mock.calls[0][0].context).toEqual(context);
  expect(onSettled.mock.calls[0][0]).toMatchObject({ id: call.id, context });
  expect(JSON.stringify(seen.map(({ url, headers, text }) => [url, [...headers], text]))).not.toContain(
    'hush',
  );

  await runOut(api.get('orders'));
  expect(views.at(-1).id).not.toBe(call.id);
});

test("what a plugin notes in one call's context is not in the next call's", async () => {
  const found = [];
  const plugin = {
    call({ context }, next) {
      found.push(context.note);
      context.note = 'mine';
      return next();
    },
  };
  const api = quickClient({ fetch: fakeFetch(created).fetch, context: {}, plugins: [plugin] });
  await api.get('a');
  await api.get('b');
  expect(found).toEqual([undefined, undefined]);
});

test('changes to headers are sent, auth sees them, and each attempt starts afresh', async () => {
  const plugin = {
    call({ headers }, next) {
      headers.set('x-call', 'c');
      headers.delete('accept');
      headers.delete('x-drop');
      return next();
    },
    attempt({ headers, attempt }, next) {
      headers.append('x-attempt', `${attempt}`);
      return next();
    },
  };
  const auth = ({ headers }) => `Signed ${headers.get('x-call')}${headers.get('x-attempt')}`;
  const { seen } = await post([plugin], [reply(503), created], { auth, headers: { 'x-drop': '1' } });
  const sent = (name) => seen.map(({ headers }) => headers.get(name));
  expect(sent('x-attempt')).toEqual(['1', '2']);
  expect(sent('authorization')).toEqual(['Signed c1', 'Signed c2']);
  expect([...sent('x-drop'), ...sent('accept')]).toEqual(Array(4).fill(null));
});

test("a plugin's headers do not follow a 303 to another origin, on a retry either", async () => {
  const plugin = {
    attempt({ headers }, next) {
      headers.set('x-api-key', 'secret');
      return next();
    },
  };
  const { seen } = await post(
    [plugin],
    [reply(303, undefined, { location: 'https://cdn.test/r' }), reply(503), created],
  );
  expect(seen.map(({ headers }) => headers.get('x-api-key'))).toEqual(['secret', null, null]);
});

describe.each(['call', 'attempt'])('in %s', (hook) => {
  test.each([
    ['changes the key', (headers) => headers.set('Idempotency-Key', 'mine')],
    ['adds to the key', (headers) => headers.append('idempotency-key', 'mine')],
    ['removes the key', (headers) => headers.delete('idempotency-key')],
  ])('a plugin that %s is refused, with nothing sent', async (_, change) => {
    const meddle = ({ headers }, next) => {
      change(headers);
      return next();
    };
    const { result, seen } = await post([{ [hook]: meddle }]);
    expect(result).toMatchObject({ name: 'RequestError', outcome: 'not-applied' });
    expect([result.cause.message, seen]).toEqual([expect.stringContaining('idempotency-key'), []]);
  });

  test('next() gives the result of api.request, or the RequestError', async () => {
    const endings = [];
    const watch = (_, next) => {
      const ending = next();
      endings.push(ending.catch((error) => error));
      return ending;
    };
    await post([{ [hook]: watch }]);
    await post([{ [hook]: watch }], [reply(422)]);
    const [result, error] = await Promise.all(endings);
    expect(result).toMatchObject({
      data: { id: 1 },
      status: 201,
      attempts: 1,
      url: 'https://api.test/v1/payments',
    });
    expect(result.headers.get('content-type')).toBe('application/json');
    expect(error).toMatchObject({ name: 'ProblemError', status: 422, outcome: 'not-applied' });
  });

  test('a second next() sends nothing', async () => {
    const { result, seen } = await post(
      [{ [hook]: (_, next) => next().catch(next) }],
      [socketError('ECONNRESET'), created],
      { retry: false },
    );
    expect(result).toMatchObject({ name: 'RequestError', outcome: 'unknown' });
    expect(seen).toHaveLength(1);
  });

  test.each([
    ['before next()', 'not-applied', 0, created, () => Promise.reject(boom)],
    ['after a success', 'applied', 1, created, (_, next) => next().then(() => Promise.reject(boom))],
    ['after a refusal', 'not-applied', 1, reply(422), (_, next) => next().catch(() => Promise.reject(boom))],
    [
      'with the request in flight',
      'unknown',
      1,
      stall,
      (_, next) => Promise.race([next(), pause(10).then(() => Promise.reject(boom))]),
    ],
  ])('what a plugin throws %s is the cause, and the write is %s', async (_, outcome, sent, answer, fail) => {
    let seenOutside: unknown;
    const outer = (_, next) =>
      next().catch((error) => {
        seenOutside = error;
        throw error;
      });
    const { result, seen, tookMs } = await post([{ [hook]: outer }, { [hook]: fail }], [answer]);
    for (const error of [result, seenOutside]) {
      expect(error).toBeInstanceOf(RequestError);
      expect(error).toMatchObject({ cause: boom, outcome });
    }
    expect([seen.length, tookMs <= 10]).toEqual([sent, true]);
  });

  test("another call's error is a cause too, since its outcome is not this write's", async () => {
    const other = (await post([], [reply(422)])).result;
    const { result } = await post([{ [hook]: (_, next) => next().then(() => Promise.reject(other)) }]);
    expect(result).toMatchObject({ cause: other, outcome: 'applied' });
  });

  test("a plugin that throws before the caller's own key is sent leaves the doubt that came with it", async () => {
    const { result } = await post([{ [hook]: () => Promise.reject(boom) }], [created], {
      idempotencyKey: 'k',
    });
    expect(result).toMatchObject({ cause: boom, outcome: 'unknown' });
  });

  test('time before next() counts towards the deadline, and not the timeout', async () => {
    let signal: AbortSignal;
    const wait = (request, next) => {
      signal = request.signal;
      return pause(500).then(next);
    };
    expect((await post([{ [hook]: wait }], [created], { timeout: 100 })).result).toEqual({ id: 1 });
    expect(signal.aborted).toBe(false);

    const { result, seen, tookMs } = await post([{ [hook]: wait }], [created], { deadline: 100 });
    expect(result).toMatchObject({ name: 'TimeoutError', outcome: 'not-applied', attempts: 0 });
    expect([seen, tookMs, signal.aborted]).toEqual([[], 100, true]);
  });

  test("an abort ends a call that a plugin holds, and the plugin's signal has its reason", async () => {
    const controller = new AbortController();
    let signal: AbortSignal;
    setTimeout(() => controller.abort('left'), 10);
    const hold = (request) => {
      signal = request.signal;
      return deferred().promise;
    };
    const { result } = await post([{ [hook]: hold }], [created], { signal: controller.signal });
    expect(result).toMatchObject({ name: 'AbortError', cause: 'left', outcome: 'not-applied' });
    expect(signal.reason).toBe('left');
  });

  test('a plugin that hangs after a success is cut off at the deadline, with the write applied', async () => {
    const { result } = await post(
      [{ [hook]: (_, next) => next().then(() => deferred().promise) }],
      [created],
      { deadline: 100 },
    );
    expect(result).toMatchObject({ name: 'TimeoutError', outcome: 'applied' });
    expect(vi.getTimerCount()).toBe(0);
  });
});

test('what call returns is the result: changed data, a fallback, or an answer with nothing sent', async () => {
  const changing = async (_, next) => ({ ...(await next()), data: 'changed' });
  expect((await post([{ call: changing }])).result).toBe('changed');
  const fallback = (_, next) => next().catch(() => ({ data: 'stale' }));
  expect((await post([{ call: fallback }], [stall], { deadline: 100 })).result).toBe('stale');

  const lateNext = (_, next) => {
    setTimeout(next, 10);
    return { data: 'cached' };
  };
  expect(await post([{ call: lateNext }])).toMatchObject({ result: 'cached', seen: [] });
});

test('a call plugin that returns nothing is an error with the true outcome', async () => {
  const { result } = await post([{ call: async (_, next) => void (await next()) }]);
  expect(result).toMatchObject({
    outcome: 'applied',
    cause: { message: expect.stringContaining('must return') },
  });
});

test('what attempt returns or swallows changes nothing', async () => {
  const lying = (_, next) => next().catch(() => ({ data: 'fine', status: 200 }));
  const { result, seen } = await post([{ attempt: lying }], [reply(503), reply(422)]);
  expect([result.status, seen.length]).toEqual([422, 2]);
  expect((await post([{ attempt: (_, next) => void next() }])).result).toEqual({ id: 1 });
  expect(await post([{ attempt: () => ({ data: 'fine' }) }])).toMatchObject({
    result: { outcome: 'not-applied' },
    seen: [],
  });
});

test.each([[{}], [[{}]], [[{ call: 1 }]], [[() => {}]], [[null]]])('plugins: %o is refused', (plugins) => {
  expect(() => quickClient({ plugins })).toThrow(/^plugins must be/);
});
