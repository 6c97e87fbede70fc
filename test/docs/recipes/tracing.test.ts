import { once } from 'node:events';
import { createServer } from 'node:http';
import { SpanStatusCode, trace } from '@opentelemetry/api';
import { UndiciInstrumentation } from '@opentelemetry/instrumentation-undici';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { createClient, memoryStore } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { currentTrace, tracing } from '../../../docs/examples/recipes/tracing.js';
import { failureOf } from '../../support/failure-of.js';
import { QUICK } from '../../support/mock-api.js';

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
const undici = new UndiciInstrumentation();
beforeEach(() => exporter.reset());

/** A real server, since undici's instrumentation sees nothing that msw answers. */
async function serve(statuses: number[], options = {}) {
  const traceparents = [];
  const server = createServer((request, response) => {
    traceparents.push(request.headersDistinct.traceparent);
    response.writeHead(statuses.shift()).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const api = createClient({
    baseUrl: `http://127.0.0.1:${server.address().port}`,
    idempotency: { retention: 60_000 },
    retry: QUICK,
    plugins: [tracing],
    ...options,
  });
  return { api, traceparents };
}

const idOf = (span) => span.spanContext().spanId;
const traceparentOf = (span) => `00-${span.spanContext().traceId}-${idOf(span)}-01`;

describe.each([
  ['alone', false, {}],
  ["beside undici's instrumentation", true, {}],
  [
    "beside undici's instrumentation, through fetch",
    true,
    { fetch: (request, init) => fetch(request, init) },
  ],
])('tracing, %s', (_, instrumented, options) => {
  beforeEach(() => (instrumented ? undici.enable() : undici.disable()));

  test('a call has a span with a child for each attempt, whose id is the one traceparent sent', async () => {
    const { api, traceparents } = await serve([503, 201], options);
    await api.post('orders/{id}/pay', { params: { id: 7 } });

    const [first, second, call, ...others] = exporter.getFinishedSpans();
    expect([call.name, others]).toEqual(['POST orders/{id}/pay', []]);
    expect([first, second].map((span) => span.parentSpanContext.spanId)).toEqual([idOf(call), idOf(call)]);
    expect([first, second, call].map(({ status }) => status.code === SpanStatusCode.ERROR)).toEqual([
      true,
      false,
      false,
    ]);
    expect(traceparents).toEqual([[traceparentOf(first)], [traceparentOf(second)]]);
  });

  test('the instrumentation is as this suite takes it to be', async () => {
    const { api, traceparents } = await serve([200], { ...options, plugins: [] });
    await api.get('orders');
    expect(traceparents.filter(Boolean)).toHaveLength(instrumented ? 1 : 0);
  });
});

test('a call that fails is marked, with its outcome', async () => {
  const { api } = await serve([503, 422]);
  await failureOf(api.post('payments'));
  expect(exporter.getFinishedSpans().at(-1)).toMatchObject({
    name: 'POST payments',
    status: { code: SpanStatusCode.ERROR },
    attributes: { 'error.type': 'ProblemError', outcome: 'unknown' },
  });
});

test('an outbox entry is sent in the trace that queued it, by whichever worker takes it', async () => {
  const { api, traceparents } = await serve([201], { store: memoryStore(), scope: 'acme' });
  const checkout = await trace.getTracer('shop').startActiveSpan('checkout', async (span) => {
    await createOutbox(api).add('POST', 'payments', { context: currentTrace() });
    return span;
  });
  await createOutbox(api).flush();

  const [attempt, call] = exporter.getFinishedSpans();
  expect(call.parentSpanContext.spanId).toBe(idOf(checkout));
  expect(attempt.spanContext().traceId).toBe(checkout.spanContext().traceId);
  expect(traceparents).toEqual([[traceparentOf(attempt)]]);
});
