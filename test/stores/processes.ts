import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import type { Store } from 'surefetch';
import { expect, onTestFinished } from 'vitest';
import { OWNER, queueOf } from './samples.js';

/** Runs a script until the test ends. */
export function spawnScript(script: URL, ...args: string[]) {
  const child = fork(script, args, { execArgv: [] });
  const closed = once(child, 'close');
  async function kill() {
    child.kill('SIGKILL');
    await closed;
  }
  onTestFinished(kill);
  return { child, kill };
}

export function nextMessage(child: ChildProcess) {
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error('The child ended. See its stderr.'));
    if (child.exitCode !== null) fail();
    child.once('close', fail).once('message', (message) => {
      child.off('close', fail);
      resolve(message);
    });
  });
}

/** Lets four processes loose at once on storage that has no tables yet. */
export async function expectRivalsToAgree(location: string, open: () => Store) {
  const script = new URL('child.js', import.meta.url);
  const children = ['a', 'b', 'c', 'd'].map((name) => spawnScript(script, location, name).child);
  await Promise.all(children.map(nextMessage));
  for (const child of children) child.send('go');
  const claimed = (await Promise.all(children.map(nextMessage))).flat();

  const store = open();
  claimed.push(...(await queueOf(store).claimIds()));
  expect([claimed.length, new Set(claimed).size]).toEqual([60, 60]);
  expect(await store.intents.get(OWNER, 'shared')).toMatchObject({ uses: 60 });
}

/** A process that uses the store once, as an outbox for all scopes does, and then says so. */
export const spawnUpgrade = (...args: string[]) =>
  spawnScript(new URL('upgrade.js', import.meta.url), ...args);
