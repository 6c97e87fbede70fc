import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createContext, runInContext } from 'node:vm';
import { onTestFinished } from 'vitest';
import { bundleApp } from './bundle.js';
import { nativeModules } from './native.js';

let bundle: Promise<string> | undefined;

/** A folder for the app's databases. Another start on the same one is a restart. */
export function newPhone() {
  const folder = mkdtempSync(join(tmpdir(), 'surefetch-phone-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Starts the app in a context that has the language, and what Hermes and React Native's host add to it. */
export async function startApp({ phone = newPhone(), without = '' } = {}) {
  bundle ??= bundleApp();
  const modules = nativeModules(phone, (event, values) =>
    context.__rctDeviceEventEmitter.emit(event, values),
  );
  const context = createContext({
    ...{ setTimeout, clearTimeout, setInterval, clearInterval, queueMicrotask, atob, btoa, console },
    performance: { now: () => performance.now() },
    __DEV__: false,
    RN$Bridgeless: true,
    nativeModuleProxy: modules,
    encodeUtf8: (text: string) => Buffer.from(text),
  });
  // Its bytes must be of the context's own Uint8Array.
  const textEncoder = 'class { encode(text) { return new Uint8Array(encodeUtf8(text)); } }';
  runInContext(`globalThis.global = globalThis; globalThis.TextEncoder = ${textEncoder}`, context);
  runInContext(await bundle, context);
  const run = context.startApp(without);
  return {
    run: async (scenario: string, input: object) => JSON.parse(await run(scenario, JSON.stringify(input))),
  };
}
