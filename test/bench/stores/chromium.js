import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';

export async function runWorkload({ name, places, input, folder }) {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL('page.js', import.meta.url))],
    bundle: true,
    write: false,
    globalName: 'bench',
  });
  // A profile on disk, since a throwaway one keeps IndexedDB in memory.
  const profile = await chromium.launchPersistentContext(join(folder, 'chromium'), {
    executablePath: process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
    args: ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  try {
    const page = await profile.newPage();
    await page.goto(input.url);
    await page.addScriptTag({ content: outputFiles[0].text });
    return await page.evaluate((job) => globalThis.bench.runWorkload(job), { name, places, input });
  } finally {
    await profile.close();
  }
}
