import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { type Browser, type BrowserContext, chromium } from 'playwright-core';
import { afterAll, beforeAll, onTestFinished } from 'vitest';

/** Leads to 127.0.0.1, but unlike that address it is not a secure context. */
export const INSECURE_HOST = 'shop.test';

function findProgram(variable: string, ...names: string[]) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const paths = folders.flatMap((folder) => names.map((name) => join(folder, name)));
  const path = process.env[variable] ?? paths.find((candidate) => existsSync(candidate));
  if (!path) throw new Error(`No ${names[0]} on PATH. Install it, or set ${variable} to its path.`);
  return path;
}

// In both, no other name resolves, so nothing leaves this machine.
const BROWSERS = {
  chromium: () => ({
    browserType: chromium,
    launchOptions: {
      executablePath: findProgram('CHROMIUM', 'chromium', 'chromium-browser'),
      args: [
        '--disable-gpu',
        '--disable-quic',
        '--no-proxy-server',
        `--host-resolver-rules=MAP ${INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
      ],
    },
  }),
  firefox: () => ({
    browserType: createRequire(new URL('firefox/', import.meta.url))('playwright-core').firefox,
    launchOptions: {
      // This channel speaks WebDriver BiDi, and so drives a stock Firefox.
      channel: 'moz-firefox',
      executablePath: findProgram('FIREFOX', 'firefox-esr', 'firefox'),
      firefoxUserPrefs: {
        'network.proxy.type': 0,
        'network.dns.localDomains': INSECURE_HOST,
        'network.dns.disabled': true,
      },
    },
  }),
};

/** Tests that need Chromium's own protocol or features go in files named `*.chromium.test.ts`. */
export const browserName = process.env.TEST_BROWSER ?? 'chromium';
export const { browserType, launchOptions } = BROWSERS[browserName]();

/** Runs the browser for a test file. The result makes a profile, with storage and connections of its own. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await browserType.launch(launchOptions);
  });
  afterAll(() => browser?.close());
  return async () => {
    const profile = await browser.newContext();
    onTestFinished(() => profile.close());
    return profile;
  };
}

/** A profile in a browser of its own that stores on disk. In Chromium, those of `useBrowser` are private windows. */
export async function newLastingProfile() {
  const profile: BrowserContext = await browserType.launchPersistentContext('', launchOptions);
  onTestFinished(() => profile.close());
  return profile;
}
