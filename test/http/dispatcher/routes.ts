import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { serve } from '../../support/socket-server.js';

/** Answers each request with the way that it came. Only `fetch` sends Sec-Fetch-Mode. */
export function serveRoute() {
  return serve((request, response) =>
    response.end(JSON.stringify(request.headers['sec-fetch-mode'] ? 'fetch' : 'dispatcher')),
  );
}

/** Runs a module in a new process, where `surefetch` is the build, and gives the JSON that it prints. */
export async function runModule(source: string, env = {}): Promise<unknown> {
  const cwd = fileURLToPath(new URL('../../..', import.meta.url));
  const args = ['--input-type=module', '--eval', source];
  return JSON.parse((await promisify(execFile)(process.execPath, args, { cwd, env })).stdout);
}
