import { fork } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';

/** Starts payer.js on the built package, with its intents in SQLite, in Postgres or else in memory. */
export async function spawnPayer(config: {
  baseUrl: string;
  tenant: string;
  sqliteFile?: string;
  postgresUrl?: string;
}) {
  // The test runner's own flags are not meant for the child.
  const child = fork(new URL('payer.js', import.meta.url), [JSON.stringify(config)], { execArgv: [] });
  const closed = once(child, 'close');
  const passed: string[] = [];
  child.on('message', ({ point }) => passed.push(point));

  /** The child's next report of this point. */
  const reaches = (point: string) =>
    new Promise<{ id: string; replayed: boolean; found?: string }>((resolve, reject) => {
      child.on('message', (report) => report.point === point && resolve(report));
      closed.then(() => reject(new Error(`The payer ended before "${point}". See its stderr.`)), reject);
    });

  /** Gives the signal that ended the child, and the last point that it had passed. */
  async function kill() {
    child.kill('SIGKILL');
    const [, signal] = await closed;
    return { signal, last: passed.at(-1) };
  }
  onTestFinished(async () => void (await kill()));

  await reaches('ready');
  return {
    reaches,
    kill,
    pay: (order: { reference: string; options: object; stopAt?: string }) => child.send(order),
  };
}
