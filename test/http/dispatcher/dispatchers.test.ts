import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { UndiciInstrumentation } from '@opentelemetry/instrumentation-undici';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { createClient } from 'surefetch';
import { type Dispatcher, getGlobalDispatcher, MockAgent, setGlobalDispatcher } from 'undici';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { listen, ok, play } from '../transports/servers.js';
import { DEFAULT, FETCH } from '../transports/transports.js';
import { runModule, serveRoute } from './routes.js';

const json = { amount: 5 };

function useGlobally(dispatcher: Dispatcher): void {
  const before = getGlobalDispatcher();
  setGlobalDispatcher(dispatcher);
  onTestFinished(() => setGlobalDispatcher(before));
}

function mockOf(url: string) {
  const agent = new MockAgent();
  agent.disableNetConnect();
  return { agent, payment: agent.get(url).intercept({ method: 'POST', path: '/pay', body: '{"amount":5}' }) };
}

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();

describe.each([DEFAULT, FETCH])('$name', ({ connect }) => {
  test('a global dispatcher applies, though it is set after the first call', async () => {
    const { url, seen } = await play(ok);
    const api = connect(url);
    await api.get('a');
    const { agent, payment } = mockOf(url);
    payment.reply(201, { paid: true });
    useGlobally(agent);
    expect(await api.post('pay', { json })).toEqual({ paid: true });
    expect(seen).toHaveLength(1);
  });

  test('the dispatcher option outranks the global one', async () => {
    const { url } = await play(ok);
    const [global, own] = [mockOf(url), mockOf(url)];
    global.payment.reply(200, '"global"');
    own.payment.reply(200, '"own"');
    useGlobally(global.agent);
    expect(await connect(url, {}, own.agent).post('pay', { json })).toBe('own');
  });

  test.each([
    ['ECONNRESET', 'unknown'],
    ['ECONNREFUSED', 'not-applied'],
  ])("a mock's %s leaves a write %s, as a real one does", async (code, outcome) => {
    const { url } = await play(ok);
    const { agent, payment } = mockOf(url);
    payment.replyWithError(Object.assign(new Error('Mocked.'), { code }));
    const error = await failureOf(connect(url, {}, agent).post('pay', { json }));
    expect(error).toMatchObject({ name: 'NetworkError', outcome });
  });

  test("OpenTelemetry's instrumentation sees a call, though it is enabled after the first", async () => {
    const { url, seen } = await play(ok);
    const api = connect(url);
    await api.get('before');
    exporter.reset();
    const instrumentation = new UndiciInstrumentation();
    onTestFinished(() => instrumentation.disable());
    await api.post('pay', { json });
    const spans = exporter.getFinishedSpans();
    expect(spans).toMatchObject([{ attributes: { 'url.path': '/pay', 'http.response.status_code': 200 } }]);
    const { traceId, spanId } = spans[0].spanContext();
    expect(seen[1].headers.traceparent).toBe(`00-${traceId}-${spanId}-01`);
  });
});

test('a call needs no timer to fire, so it ends under fake timers', async () => {
  const { url } = await serveRoute();
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const api = createClient({ baseUrl: url });
  expect([await api.get('a'), await api.get('b')]).toEqual(['dispatcher', 'dispatcher']);
});

test('a dispatcher option that is none is refused, and not gone around', async () => {
  const { url, seen } = await play(ok);
  const call = async () => createClient({ dispatcher: { proxy: url } as never }).get(url);
  expect(await failureOf(call())).toBeInstanceOf(TypeError);
  expect(seen).toEqual([]);
});

test('a proxy in the environment is used exactly where fetch uses it', async () => {
  const { url } = await serveRoute();
  // It takes both a tunnel and a request in absolute form, and always leads to its own server.
  const behindProxy = await play((response) => response.end('"proxy"'));
  const proxy = createServer((_, response) => response.end('"proxy"')).on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(Number(new URL(behindProxy.url).port), '127.0.0.1'), socket, () => {});
  });
  const env = { NODE_USE_ENV_PROXY: '1', HTTP_PROXY: `http://${(await listen(proxy)).host}` };
  const answers = await runModule(
    `import { createClient } from 'surefetch';
     const url = '${url}';
     console.log(JSON.stringify([await createClient().get(url), await (await fetch(url)).json()]));`,
    env,
  );
  const heedsEnvironment = process.allowedNodeEnvironmentFlags.has('--use-env-proxy');
  expect(answers).toEqual(heedsEnvironment ? ['proxy', 'proxy'] : ['dispatcher', 'fetch']);
});
