import { repeatByPRetry } from '../../core/call/p-retry.js';
import { withIntents } from '../../features/intents/part.js';
import { type PaginateOptions, paginate } from '../../features/pagination/paginate.js';
import { withPlugins } from '../../features/plugins/part.js';
import { withRateLimits } from '../../features/rate-limits/part.js';
import { withReconcile } from '../../features/reconcile/part.js';
import { withStreams } from '../../features/streams/part/part.js';
import type { Transport } from '../../http/transport.js';
import { assembleClient, type Blueprint } from './assemble.js';

/** The client with every part. `transport` is for the calls that name none. */
export function createFullClient(transport: Transport, options?: object): object {
  const use = [withPlugins, withReconcile, withIntents, withRateLimits, withStreams];
  const members: Blueprint['members'] = (settings) => ({
    paginate: (path: string | URL, given?: PaginateOptions) => paginate(settings, path, given),
  });
  return assembleClient({ transport, repeat: repeatByPRetry, use, members }, options);
}
