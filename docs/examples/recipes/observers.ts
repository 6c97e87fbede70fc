import type { ClientOptions } from 'surefetch';

interface Tracer {
  startSpan(name: string, options: { startTime: Date; attributes: object }): { end(): void };
}

export const observers = (tracer: Tracer, log: Pick<Console, 'warn' | 'error'>): ClientOptions => ({
  onRetry: ({ delay, error }) => log.warn(`${error.message} Retrying in ${delay} ms.`),
  onSettled({ method, route, attempt, status, duration, error }) {
    if (error) log.error(error);
    const attributes = { status, attempts: attempt, error: error?.name, outcome: error?.outcome };
    tracer.startSpan(`${method} ${route}`, { startTime: new Date(Date.now() - duration), attributes }).end();
  },
});
