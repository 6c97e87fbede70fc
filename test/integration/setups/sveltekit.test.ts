import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { installPackage } from '../runtimes/project.js';

const here = import.meta.dirname;

async function startApp(): Promise<string> {
  const cwd = installPackage('module', onTestFinished);
  cpSync(join(here, 'sveltekit'), cwd, { recursive: true });
  for (const name of ['@sveltejs', 'svelte', 'vite']) {
    symlinkSync(join(here, 'node_modules', name), join(cwd, 'node_modules', name));
  }
  const env = { PATH: process.env.PATH };
  const server = spawn(process.execPath, ['serve.js'], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(server, 'exit');
  onTestFinished(async () => {
    server.kill();
    await exited;
  });
  for await (const line of createInterface(server.stdout)) if (line.startsWith('http')) return line;
  throw new Error('The app did not start.');
}

async function render(url: string) {
  const page = await fetch(url);
  expect(page.status).toBe(200);
  return JSON.parse((await page.text()).match(/<output>(.*)<\/output>/)[1]);
}

test("calls work in SvelteKit's universal load, where a header is absent until the app allows it", async () => {
  const url = await startApp();
  const loaded = {
    me: { name: 'Ada' },
    orders: [1, 2],
    found: { text: 'tea' },
    problem: { status: 404, title: 'No such thing' },
  };
  expect(await render(url)).toEqual({ ...loaded, etag: null });
  expect(await render(`${url}?allow=etag`)).toEqual({ ...loaded, etag: '"v1"' });
});
