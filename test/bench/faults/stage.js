import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { portOf } from '../../support/port-of.js';

/** A call that is still pending after this long hangs. */
const CAP_MS = 15_000;

export const answer =
  (status, headers = {}, body = {}) =>
  (response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));

export const ok = answer(200, {}, { ok: true });
export const reset = (response) => response.socket.resetAndDestroy();

/** Sends half of a body, and then calls `next`. */
export const half = (next) => (response) =>
  response
    .writeHead(200, { 'content-type': 'application/json', 'content-length': 11 })
    .write('{"ok":', () => next?.(response));

/** A loopback server that reads each request whole and plays the next step. The last step repeats. */
export async function serve(...steps) {
  const seen = [];
  const server = createServer((request, response) => {
    request.resume().once('end', () => {
      seen.push({ method: request.method, headers: request.headers, at: performance.now() });
      steps[Math.min(seen.length, steps.length) - 1](response, server);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${portOf(server)}`, seen, server };
}

/** How a call ended, with a word for that: `ok`, the status, `error` or `hangs`. */
export function watch(call) {
  return Promise.race([
    call.then(
      (data) => ({ word: 'ok', data }),
      (error) => ({ word: `${statusOf(error) ?? 'error'}`, error }),
    ),
    setTimeout(CAP_MS, { word: 'hangs' }),
  ]);
}

function statusOf(error) {
  const status = error.status ?? error.response?.status ?? error.response?.statusCode;
  return status >= 300 ? status : undefined;
}
