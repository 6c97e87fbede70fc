import { Problem } from './problems.js';

/**
 * @typedef {{ path: string, tenant: string, key?: string, reference: string }} HookEvent
 * @typedef {(event: HookEvent) => unknown} Hook
 * @typedef {{ beforeTransaction?: Hook, beforeCommit?: Hook, afterCommit?: Hook }} Hooks
 */

/**
 * A hook that holds the first write to reach it until `release()`, and lets later ones pass.
 * @returns {{ hook: Hook, reached: Promise<HookEvent>, release: () => void }}
 */
export function createGate() {
  let arrive;
  let release;
  let taken = false;
  const reached = new Promise((resolve) => {
    arrive = resolve;
  });
  const released = new Promise((resolve) => {
    release = resolve;
  });
  async function hook(event) {
    if (taken) return;
    taken = true;
    arrive(event);
    await released;
  }
  return { hook, reached, release };
}

/**
 * Runs hooks for the handlers. One that throws fails its request with a 500, and so does `abort()` for all
 * that are held, so that a forgotten gate cannot keep the server from closing.
 * @param {Hooks} hooks
 */
export function createHookRunner(hooks) {
  const held = new Set();
  let aborted = false;

  return {
    async run(name, event) {
      if (!hooks[name]) return;
      if (aborted) throw new Problem('internal');
      let fail;
      try {
        await new Promise((resolve, reject) => {
          fail = reject;
          held.add(fail);
          Promise.resolve(hooks[name](event)).then(resolve, reject);
        });
      } catch (error) {
        throw new Problem('internal', { detail: error?.message });
      } finally {
        held.delete(fail);
      }
    },
    abort() {
      aborted = true;
      for (const fail of held) fail(new Error('The server is closing.'));
    },
  };
}
