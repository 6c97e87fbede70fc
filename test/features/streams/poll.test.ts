import { type ClientOptions, createClient } from 'surefetch';
import { type PollOptions, poll } from 'surefetch/streams';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { answer, play, type Step, stall } from '../../http/transports/servers.js';
import { failureOf } from '../../support/failure-of.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { startApi } from '../../support/reference-api/index.js';
import { CLIENTS, connect } from './support.js';

const accepted = (headers: object = { location: '/jobs/1' }) => answer(202, headers);
const state = (status: string) => answer(200, {}, JSON.stringify({ status }));

async function start(steps: Step[], options?: PollOptions<{ status: string }>, client?: ClientOptions) {
  const { url, seen } = await play(...steps);
  const api = connect(`${url}/v1`, client);
  const done = poll(api, await api.request('POST', 'jobs'), options);
  return { done, seen, paths: () => seen.slice(1).map(({ url }) => url) };
}

test('follows each Location, with credentials, until a response is not 202', async () => {
  const steps = [accepted({ location: 'jobs/1?q={x}' }), accepted({}), accepted({ location: '/queue/1' })];
  const { done, seen, paths } = await start(
    [...steps, answer(303, { location: '/reports/1' }), state('done')],
    { schema: z.object({ status: z.string() }) },
    { auth: () => 'Bearer ann' },
  );
  expect(await done).toEqual({ status: 'done' });
  expect(paths()).toEqual(['/v1/jobs/1?q={x}', '/v1/jobs/1?q={x}', '/queue/1', '/reports/1']);
  expect(seen.at(-1)).toMatchObject({ method: 'GET', headers: { authorization: 'Bearer ann' } });
});

describe('with both headers', () => {
  const both = accepted({ location: '/result', 'operation-location': '/operation' });

  test('reads the state at Operation-Location until `until` holds', async () => {
    const until = async ({ status }) => status === 'done';
    const { done, paths } = await start([both, state('running'), state('done')], { until });
    expect(await done).toEqual({ status: 'done' });
    expect(paths()).toEqual(['/operation', '/operation']);
  });

  test('waits at Location when there is no `until`', async () => {
    const { done, paths } = await start([both, state('done')]);
    await done;
    expect(paths()).toEqual(['/result']);
  });
});

test('does not ask `until` about a 202 from a Location', async () => {
  const queued = answer(202, {}, '{"status":"queued"}');
  const { done } = await start([accepted(), queued, state('done')], {
    until: ({ status }) => status !== 'running',
  });
  expect(await done).toEqual({ status: 'done' });
});

test('polls the target of a 303 that was not followed', async () => {
  const { done, paths } = await start(
    [answer(303, { location: '/jobs/1' }), state('done')],
    {},
    { redirect: 'manual' },
  );
  expect([await done, paths()]).toEqual([{ status: 'done' }, ['/jobs/1']]);
});

test.each(CLIENTS)('waits for a job on $name', async ({ connect }) => {
  const api = connect((await play(accepted(), accepted(), state('done'))).url);
  expect(await poll(api, await api.request('POST', 'jobs'), { idleTimeout: 5000 })).toEqual({
    status: 'done',
  });
});

test('resolves at once to a job that the first response finished', async () => {
  const { done, paths } = await start([state('done')]);
  expect([await done, paths()]).toEqual([{ status: 'done' }, []]);
});

test('waits for as long as Retry-After says', async () => {
  const times: number[] = [];
  const steps = [
    accepted({ location: '/a', 'retry-after': '0.2' }),
    accepted({ 'retry-after': '0.2' }),
    state('done'),
  ];
  await (await start(steps, {}, { onAttempt: () => times.push(performance.now()) })).done;
  expect(Math.min(times[1] - times[0], times[2] - times[1])).toBeGreaterThan(195);
});

describe.each(['operation-location', 'azure-asyncoperation'])('with %s', (name) => {
  const until = ({ status }) => status !== 'running';
  const announce = (status: number) => answer(status, { [name]: '/operation' }, '{"id":1}');

  test.each([200, 201, 202])('polls there after a %i, whose own data is no state', async (status) => {
    const schema = z.object({ status: z.string() });
    const { done, paths } = await start([announce(status), state('running'), state('done')], {
      until,
      schema,
    });
    expect([await done, paths()]).toEqual([{ status: 'done' }, ['/operation', '/operation']]);
  });

  test.each([200, 201, 202])('asks for `until` after a %i', async (status) => {
    const { done, paths } = await start([announce(status), state('running')]);
    expect(await failureOf(done)).toMatchObject({
      message: expect.stringContaining('Set until'),
      outcome: 'applied',
    });
    expect(paths()).toEqual([]);
  });

  test.each([{}, { [name]: '/operation' }, { location: '/result' }])(
    'lets `until` decide on a monitor that responds 202 with %j',
    async (headers) => {
      const pending = (status: string) => answer(202, headers, JSON.stringify({ status }));
      const { done, paths } = await start(
        [announce(202), accepted(headers), pending('running'), pending('Succeeded')],
        { until },
      );
      expect([await done, paths()]).toEqual([{ status: 'Succeeded' }, Array(3).fill('/operation')]);
    },
  );

  describe.each([undefined, 'manual'] as const)('on a 303, with redirect: %s', (redirect) => {
    const steps = [answer(303, { location: '/jobs/1', [name]: '/operation' }), state('running')];

    test('polls there', async () => {
      const { done, paths } = await start([...steps, state('done')], { until }, { redirect });
      expect([await done, paths().at(-1)]).toEqual([{ status: 'done' }, '/operation']);
    });

    test('asks for `until`', async () => {
      await expect((await start(steps, {}, { redirect })).done).rejects.toThrow('Set until');
    });
  });

  test('reads the state of an operation that names itself', async () => {
    const signed = (status: string) =>
      answer(200, { [name]: `/operation?after=${status}` }, JSON.stringify({ status }));
    const { done, paths } = await start([announce(202), signed('running'), signed('done')], { until });
    expect([await done, paths()]).toEqual([{ status: 'done' }, ['/operation', '/operation?after=running']]);
  });

  test.each([200, 202])('asks for `until` when a later %i names only that', async (status) => {
    await expect((await start([accepted(), announce(status)])).done).rejects.toThrow('Set until');
  });
});

test('repeats a read that gets a 202 with no location, and never a write', async () => {
  const { url, seen } = await play(accepted({}), accepted({}), accepted({}), state('done'));
  const api = connect(url);
  await expect(poll(api, await api.request('DELETE', 'stats'))).rejects.toThrow('poll(api, path, { until })');
  expect(await poll(api, await api.request('GET', 'stats?week=1'))).toEqual({ status: 'done' });
  expect(seen.slice(1).map(({ method, url }) => `${method} ${url}`)).toEqual(
    Array(3).fill('GET /stats?week=1'),
  );
});

test('polls a path that the caller names', async () => {
  const { url, seen } = await play(accepted({}), state('running'), state('done'));
  const job = await poll<{ status: string }>(connect(`${url}/v1`), 'jobs/{id}', {
    params: { id: 'a/b' },
    query: { view: 'full' },
    until: ({ status }) => status === 'done',
  });
  expect(job).toEqual({ status: 'done' });
  expect(seen.map(({ url }) => url)).toEqual(Array(3).fill('/v1/jobs/a%2Fb?view=full'));
});

test('does not take a write that was reconciled for a finished job', async () => {
  const api = connect((await play(answer(500))).url);
  const reconcile = { check: () => ({ outcome: 'applied' as const, data: { status: 'running' } }) };
  const found = await api.request('POST', 'jobs', { reconcile });
  expect(await failureOf(poll(api, found))).toMatchObject({ name: 'DecodeError', outcome: 'applied' });
  expect(await poll(api, found, { until: () => true })).toEqual({ status: 'running' });
});

test.each(['location', 'operation-location'])('rejects a %s on another origin, at any turn', async (name) => {
  const other = await play(state('done'));
  const away = accepted({ [name]: `${other.url}/jobs/1?token=secret` });
  for (const steps of [[away], [accepted(), away]]) {
    const error = await failureOf((await start(steps, { until: () => true })).done);
    expect(error).toMatchObject({ name: 'RequestError', message: expect.stringContaining('another origin') });
    expect(error.message).not.toContain('secret');
  }
  expect(other.seen).toEqual([]);
});

test('sends no credentials to an origin that a redirect led to', async () => {
  const other = await play(accepted());
  const { done } = await start(
    [accepted(), answer(302, { location: other.url })],
    {},
    { auth: () => 'Bearer ann' },
  );
  expect((await failureOf(done)).message).toContain('another origin');
  expect(other.seen.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

const fail = () => {
  throw new Error('A bug.');
};

test.each([
  ['a job that outlasts the deadline', [accepted()], { deadline: 200 }, 'TimeoutError', 'deadline of 200 ms'],
  [
    'a request that outlasts it',
    [accepted(), stall],
    { deadline: 200 },
    'TimeoutError',
    'deadline of 200 ms',
  ],
  ['a wait past it', [accepted({ location: '/a', 'retry-after': '600' })], {}, 'TimeoutError', '600000 ms'],
  ['an abort', [accepted()], { signal: AbortSignal.abort() }, 'AbortError', 'aborted'],
  ['a 202 with no Location', [accepted({})], {}, 'DecodeError', 'no Location'],
  ['a job that is gone', [accepted(), answer(404)], {}, 'ProblemError', '404'],
  ['an `until` that throws', [accepted(), state('done')], { until: fail }, 'RequestError', 'until threw'],
])('fails on %s', async (_, steps, options, name, why) => {
  const error = await failureOf((await start(steps, options)).done);
  expect(error).toMatchObject({ name, message: expect.stringContaining(why) });
});

test('rejects data in place of a result', async () => {
  await expect(poll(createClient(), { id: 1 } as never)).rejects.toThrow(
    'job must be a path or the result of api.request',
  );
});

test('waits for a job of the reference API through every fault, and starts it once', async () => {
  const server = await startApi();
  onTestFinished(server.close);
  const proxy = await startFaultProxy({ target: server.url });
  onTestFinished(proxy.close);
  const retry = { baseDelay: 10, maxDelay: 50, limit: 8 };
  const api = connect(proxy.url, { auth: () => 'Bearer ann', idempotency: true, timeout: 1000, retry });

  const { played } = proxy.play('drop-response', 'pass', 'drop-request', 'cut-body', '429', '503', 'stall');
  const job = await api.request('POST', 'v1/jobs', { json: { reference: 'export', duration: 2000 } });
  expect(job).toMatchObject({ status: 202, replayed: true });
  expect(await poll(api, job)).toMatchObject({ reference: 'export', status: 'done' });
  await played;
  expect((await server.db.query('select count(*) from jobs')).rows).toEqual([{ count: 1 }]);
}, 60_000);

test.each([
  ['a rejection', [answer(404)], {}, 'ProblemError'],
  ['the deadline', [accepted()], { deadline: 50 }, 'TimeoutError'],
])(
  'a wait that ends on %s says that the job was accepted, lest it be started again',
  async (_, steps, options, name) => {
    const { done } = await start([accepted(), ...steps], options);
    expect(await failureOf(done)).toMatchObject({ name, outcome: 'applied' });
  },
);

test.each(['operation-location', 'azure-asyncoperation'])(
  'a Location that is also the %s needs until',
  async (name) => {
    const { done, paths } = await start([accepted({ location: '/v1/op', [name]: 'op' }), state('running')]);
    await expect(done).rejects.toThrow('Set until');
    expect(paths()).toEqual([]);
  },
);

test('a Location that differs from the operation in its query is followed', async () => {
  const first = accepted({ location: '/op?monitor=true', 'azure-asyncoperation': '/op' });
  const { done, paths } = await start([first, state('done')]);
  expect([await done, paths()]).toEqual([{ status: 'done' }, ['/op?monitor=true']]);
});
