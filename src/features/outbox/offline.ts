/** Only a browser's "no" is believed. Its "yes" proves nothing, and other runtimes do not say. */
export function isOffline(): boolean {
  return globalThis.navigator?.onLine === false;
}
