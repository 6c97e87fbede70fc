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
      // Otherwise undici's instrumentation would add a second span and its own traceparent.
      return context.with(suppressTracing(context.active()), next);
    }),
};

/** Use `outbox.add(…, { context: currentTrace() })`, so that the entry's requests join the current trace. */
export function currentTrace(): { trace: object } {
  const carrier = {};
  propagation.inject(context.active(), carrier);
  return { trace: carrier };
}
