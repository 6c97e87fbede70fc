import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import express from 'express';
import { getSharedIdempotencyService, idempotency } from 'express-idempotency';

/**
 * Serves `POST /payments` behind express-idempotency, a guard that we did not write. `applied` holds each
 * payment that the handler made, as `{ id, ...body }`, which is also its answer.
 * @param {{ delay?: number | (() => Promise<unknown>) }} [options] Milliseconds that the handler takes, or
 * a function that it awaits.
 * @returns {Promise<{ url: string, applied: object[], close: () => Promise<void> }>}
 */
export async function startExpressServer({ delay = 0 } = {}) {
  const guard = idempotency();
  // The library shares whichever service was made last, so each server takes its own at once.
  const service = getSharedIdempotencyService();
  const applied = [];

  const app = express();
  // In any other environment Express logs each 409 as an error.
  app.set('env', 'test');
  app.post('/payments', express.json(), guard, async (request, response) => {
    // The middleware has already replayed the answer, and still calls the handler.
    if (service.isHit(request)) return;
    await (typeof delay === 'function' ? delay() : sleep(delay));
    const payment = { id: applied.length + 1, ...request.body };
    applied.push(payment);
    response.status(201).json(payment);
  });

  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    applied,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
