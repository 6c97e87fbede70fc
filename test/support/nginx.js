import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { portOf } from './port-of.js';

const START_TIMEOUT_MS = 30_000;

/** Runs Debian's nginx on a free loopback port. It serves the folder `root`, with these directives in its blocks. */
export async function launchNginx({ http = '', server = '' }) {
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
    `daemon off; error_log stderr crit; pid nginx.pid; events { worker_connections 2048; }
     http {
       access_log off; ${temporary.join(' ')} ${http}
       server { listen 127.0.0.1:${port} backlog=2048; root files; ${server} }
     }`,
  );
  const child = spawn('/usr/sbin/nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], {
    stdio: 'inherit',
  });
  await once(child, 'spawn');
  const ended = once(child, 'close');
  async function stop() {
    child.kill();
    await ended;
    rmSync(folder, { recursive: true });
  }

  const url = `http://127.0.0.1:${port}`;
  const giveUpAt = performance.now() + START_TIMEOUT_MS;
  while (!(await fetch(url, { method: 'HEAD' }).catch(() => false))) {
    if (child.exitCode !== null || performance.now() > giveUpAt) {
      await stop();
      throw new Error('nginx did not start.');
    }
    await setTimeout(50);
  }
  return { url, port, folder, root, stop };
}

/**
 * An nginx that answers `orders/…` with JSON, behind `limit_req`. With no `status` it refuses with its default, 503.
 * `requests()` gives the method and status of each so far.
 */
export async function launchLimiter({ perSecond, burst, status }) {
  const { url, folder, root, stop } = await launchNginx({
    http: `limit_req_zone $server_port zone=all:1m rate=${perSecond}r/s; log_format brief '$request_method $status';`,
    // `return` would answer before the limit is asked, so the answer is a file.
    server: `location /orders/ {
      limit_req zone=all ${burst ? `burst=${burst} nodelay` : ''}; ${status ? `limit_req_status ${status};` : ''}
      access_log requests.log brief; default_type application/json; try_files /order =404;
    }`,
  });
  writeFileSync(join(root, 'order'), '{"ok":true}');
  const requests = () => readFileSync(join(folder, 'requests.log'), 'utf8').split('\n').slice(0, -1);
  return { url, requests, stop };
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const port = portOf(server);
  await once(server.close(), 'close');
  return port;
}
