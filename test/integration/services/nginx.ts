import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import { listen } from '../../http/transports/servers.js';
import { launchNginx } from '../../support/nginx.js';

/** Runs Debian's nginx until the test ends. It serves the folder `root`, with `directives` in its server block. */
export async function startNginx(directives = '') {
  const { port, root, stop } = await launchNginx({ server: directives });
  onTestFinished(stop);
  return { port, root };
}

/** Relays TCP to `port`, and cuts every connection once `maxBytes` have come back through it. */
export async function startCuttingRelay(port: number, maxBytes: number, onCut = () => {}) {
  const relay = { url: '', cuts: 0, sent: '' };
  const server = createServer((client) => {
    const upstream = connect(port, '127.0.0.1').on('error', () => client.destroy());
    let room = maxBytes;
    client.on('data', (bytes) => (relay.sent += bytes)).on('close', () => upstream.destroy());
    client.pipe(upstream);
    upstream.on('end', () => client.end());
    upstream.on('data', (bytes) => {
      client.write(bytes.subarray(0, room));
      room -= bytes.length;
      if (room >= 0) return;
      relay.cuts++;
      onCut();
      upstream.destroy();
      client.end();
    });
  });
  relay.url = `http://${(await listen(server)).host}`;
  return relay;
}
