import { context, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { suppressTracing } from '@opentelemetry/core';
import type { Next, Plugin, RequestError, Result } from 'surefetch';

const tracer = trace.getTracer('surefetch');

function inSpan(name: string, kind: SpanKind, next: Next): Promise<Result> {
  return tracer.startActiveSpan(name, { kind }, async (span) => {
    try {
      const result = await next();
      span.setAttribute('http.response.status_code', result.status);
      return result;
    } catch (error) {
      const { name, message, outcome } = error as RequestError;
      span.setStatus({ code: SpanStatusCode.ERROR, message }).setAttributes({ 'error.type': name, outcome });
      throw error;
    } finally {
      span.end();
    }
  });
}

export const tracing: Plugin = {
  call(request, next) {
    const parent = propagation.extract(context.active(), request.context.trace ?? {});
    return context.with(parent, () => inSpan(`${request.method} ${request.route}`, SpanKind.INTERNAL, next));
  },
  attempt: (request, next) =>
    inSpan(request.method, SpanKind.CLIENT, () => {
      propagation.inject(context.active(), request.headers, {
        set: (to, name, value) => to.set(name, value),
      });
      // Or undici's instrumentation would add a span and a traceparent of its own.
      return context.with(suppressTracing(context.active()), next);
    }),
};

/** For `outbox.add(…, { context: currentTrace() })`, so that its sends join the trace that queued it. */
export function currentTrace(): { trace: object } {
  const carrier = {};
  propagation.inject(context.active(), carrier);
  return { trace: carrier };
}
