import { once } from 'node:events';
import { createServer } from 'node:http';
import { portOf } from '../support/port-of.js';
import { MB } from './measure.js';

const ORDER = { id: 'ord_1042', status: 'open', amount: 4200, currency: 'EUR', reference: 'invoice 2291' };

const documents = new Map();
const gathering = [];

/** An array of about `megabytes` of JSON, which is made once so that no client waits for it. */
function documentOf(megabytes) {
  if (!documents.has(megabytes)) {
    const length = Math.round((megabytes * MB) / JSON.stringify(ORDER).length);
    const orders = Array.from({ length }, (_, id) => ({ ...ORDER, id }));
    documents.set(megabytes, Buffer.from(JSON.stringify(orders)));
  }
  return documents.get(megabytes);
}

function pageOf({ cursor = 0, total }) {
  const data = Array.from({ length: Math.min(100, total - cursor) }, (_, index) => ({ id: +cursor + index }));
  const next = +cursor + data.length;
  return JSON.stringify({ data, next_cursor: next < total ? `${next}` : null });
}

/** Holds each caller until `count` have come, so that processes can start together. */
function gather({ count }, send) {
  if (gathering.push(send) === +count) for (const release of gathering.splice(0)) release('{}');
}

const ROUTES = {
  '/document': ({ megabytes }, send) => send(documentOf(+megabytes)),
  '/items': (query, send) => send(pageOf(query)),
  '/gather': gather,
};

/**
 * Starts the API that every section calls. `?delay=` slows an answer, `?status=` sets its status, and
 * `X-Refuse` names a path to fail.
 */
export default async function serve() {
  const order = JSON.stringify(ORDER);
  const server = createServer((request, response) => {
    const [path, search] = request.url.split('?');
    const query = search ? Object.fromEntries(new URLSearchParams(search)) : {};
    const route = ROUTES[path] ?? ((_, send) => send(order));
    const status = request.headers['x-refuse'] === path ? 422 : +(query.status ?? 200);
    const type = path === '/' ? 'text/html' : 'application/json';
    const send = (body) =>
      response.writeHead(status, { 'content-type': type, 'content-length': body.length }).end(body);
    request
      .resume()
      .once('end', () => (query.delay ? setTimeout(route, +query.delay, query, send) : route(query, send)));
  });
  server.keepAliveTimeout = 600_000;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${portOf(server)}`;
}
