// Gives up on answers in every way that a client can, prints how each call ended, and must then exit.
import { createClient } from 'surefetch';
import { undiciTransport } from 'surefetch/undici';

const [name, baseUrl] = process.argv.slice(2);
const api = createClient({
  baseUrl,
  retry: false,
  ...(name === 'fetch' && { credentials: 'same-origin' }),
  ...(name === 'undiciTransport' && { transport: undiciTransport() }),
});

const ends = await Promise.allSettled([
  api.get('stall', { timeout: 100 }),
  api.get('begin', { timeout: 100 }),
  api.get('flood', { maxResponseBytes: 1000 }),
  api.get('error'),
  api.get('redirect'),
  api.get('flood', { as: 'stream' }).then((stream) => stream.cancel()),
]);
console.log(JSON.stringify(ends.map(({ reason }) => reason?.name ?? 'ok')));
