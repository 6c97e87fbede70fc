/**
 * Calls in both directions over an IPC channel. Serves `methods` to the other side, and returns a function
 * that calls one of theirs. Calls reject once the other side has gone.
 * @param {NodeJS.Process | import('node:child_process').ChildProcess} channel
 */
export function connectIpc(channel, methods) {
  const pending = new Map();
  let lastId = 0;

  channel.on('message', async ({ id, method, args, ...reply }) => {
    if (!method) return pending.get(id)?.(reply);
    const outcome = await (async () => methods[method](...args))().then(
      (result) => ({ result }),
      (error) => ({ error: String(error?.message ?? error) }),
    );
    // If this fails the caller was killed meanwhile, and wants no reply.
    channel.send({ id, ...outcome }, () => {});
  });
  channel.on('disconnect', () => {
    for (const settle of pending.values()) settle({ error: 'The other process has ended.' });
  });

  return (method, ...args) =>
    new Promise((resolve, reject) => {
      const id = ++lastId;
      function settle({ result, error }) {
        pending.delete(id);
        if (error === undefined) resolve(result);
        else reject(new Error(error));
      }
      pending.set(id, settle);
      channel.send(
        { id, method, args },
        (error) => error && settle({ error: 'The other process has ended.' }),
      );
    });
}
