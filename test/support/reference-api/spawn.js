import { fork } from 'node:child_process';
import { once } from 'node:events';
import { connectIpc } from './ipc.js';

/**
 * Starts the API in a child process, which a test may kill. Hooks still run in this process.
 * @param {Omit<import('./server.js').ApiOptions, 'db'>} [options]
 */
export async function spawnApi({ hooks = {}, ...options } = {}) {
  const child = fork(new URL('main.js', import.meta.url), [JSON.stringify(options)], {
    // The test runner's own flags are not meant for the server.
    execArgv: [],
    // Keeps the Dates in query results.
    serialization: 'advanced',
  });
  const exited = once(child, 'exit');

  let call;
  /** @type {{ url: string, port: number }} */
  const address = await new Promise((resolve, reject) => {
    call = connectIpc(child, {
      listening: resolve,
      async hook(name, event) {
        await hooks[name]?.(event);
      },
    });
    exited.then(([code, signal]) => {
      reject(new Error(`The reference API ended (${signal ?? code}) before it listened. See its stderr.`));
    }, reject);
  });

  /** Sends SIGKILL, and resolves once the process is gone and its port is free. */
  async function kill() {
    child.kill('SIGKILL');
    await exited;
  }

  return {
    ...address,
    /** @type {Pick<import('./database.js').Database, 'query'>} */
    db: { query: (sql, params) => call('query', sql, params) },
    hooks,
    kill,
    async close() {
      // A server that was killed has nothing left to close.
      await call('close').catch(() => {});
      await kill();
    },
  };
}
