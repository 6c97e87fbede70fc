import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, onTestFinished } from 'vitest';

/** Leads to 127.0.0.1, but unlike that address it is not a secure context. */
export const INSECURE_HOST = 'shop.test';

function findChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const paths = folders.flatMap((folder) => [join(folder, 'chromium'), join(folder, 'chromium-browser')]);
  const path = process.env.CHROMIUM ?? paths.find((candidate) => existsSync(candidate));
  if (!path) throw new Error('No chromium on PATH. Install it, or set CHROMIUM to its path.');
  return path;
}

export const launchOptions = {
  executablePath: findChromium(),
  args: [
    '--disable-gpu',
    '--disable-quic',
    '--no-proxy-server',
    // No other name resolves, so nothing leaves this machine.
    `--host-resolver-rules=MAP ${INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
  ],
};

/** Runs Chromium for a test file. The result makes a profile, with storage and connections of its own. */
export function useChromium() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch(launchOptions);
  });
  afterAll(() => browser?.close());
  return async () => {
    const profile = await browser.newContext();
    onTestFinished(() => profile.close());
    return profile;
  };
}
