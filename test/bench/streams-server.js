import { once } from 'node:events';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { portOf } from '../support/port-of.js';

/** How many items go in one write. They are made beforehand, so that the server is never what is measured. */
export const BATCH = 500;

const row = (id) => JSON.stringify({ id, type: 'delta', text: 'a few words of an answer', index: 0 });
const batchOf = (format) => Buffer.from(Array.from({ length: BATCH }, (_, id) => format(id)).join(''));

const STREAMS = {
  download: ['application/octet-stream', Buffer.alloc(1e6, 'x')],
  events: ['text/event-stream', batchOf((id) => `id: ${id}\ndata: ${row(id)}\n\n`)],
  lines: ['application/x-ndjson', batchOf((id) => `${row(id)}\n`)],
};

/** `/events/3` sends three batches of events, and `/download/3` three megabytes. */
export default async function serve() {
  const server = createServer((request, response) => {
    const [, kind, writes] = request.url.split('/');
    const [type, batch] = STREAMS[kind];
    response.writeHead(200, { 'content-type': type, etag: '"1"' });
    Readable.from(Array(Number(writes)).fill(batch)).pipe(response);
  });
  server.keepAliveTimeout = 600_000;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${portOf(server)}`;
}
