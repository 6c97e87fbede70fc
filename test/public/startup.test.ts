import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

test('importing and making clients starts no timer, controller, random number or request', async () => {
  const script = fileURLToPath(new URL('startup.js', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [script]);
  const { atStartup, inCall } = JSON.parse(stdout);
  expect(atStartup).toEqual([]);
  expect(inCall).toEqual(expect.arrayContaining(['setTimeout', 'AbortController', 'randomUUID', 'fetch']));
});
