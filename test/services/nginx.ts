import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { listen } from '../sockets/servers.js';

/** Runs Debian's nginx until the test ends. It serves the folder `root`, with `directives` in its server block. */
export async function startNginx(directives = '') {
  const folder = mkdtempSync(join(tmpdir(), 'surefetch-nginx-'));
  const root = join(folder, 'files');
  mkdirSync(root);
  // Under root, nginx reads files as another user.
  chmodSync(folder, 0o755);
  const port = await freePort();
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (name) => `${name}_temp_path tmp;`,
  );
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; error_log stderr crit; pid nginx.pid; events {}
     http { access_log off; ${temporary.join(' ')} server { listen 127.0.0.1:${port}; root files; ${directives} } }`,
  );
  const child = spawn('/usr/sbin/nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], {
    stdio: 'inherit',
  });
  await once(child, 'spawn');
  const ended = once(child, 'close');
  onTestFinished(async () => {
    child.kill();
    await ended;
    rmSync(folder, { recursive: true });
  });
  await vi.waitFor(() => fetch(`http://127.0.0.1:${port}`, { method: 'HEAD' }), { timeout: 30_000 });
  return { port, root };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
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
