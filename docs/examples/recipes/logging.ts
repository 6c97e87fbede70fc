import type { Logger } from 'pino';
import type { Plugin } from 'surefetch';

export const logging = (logger: Logger): Plugin => ({
  async attempt({ id, method, route, attempt, headers }, next) {
    headers.set('x-request-id', id);
    const log = logger.child({ requestId: id, method, route, attempt });
    await next().then(
      ({ status }) => log.info({ status }, 'answered'),
      // Do not use the key `err`. For that key pino also logs `cause`, which may contain secrets.
      (error) => log.warn({ error }, error.message),
    );
  },
});
