import type { Signal } from '../../base/limits.js';
import { type Call, createCall } from '../../core/call.js';
import { applyOptions } from '../../core/settings.js';
import type { ClientSettings } from '../options.js';
import { bodyOf, type StoredRequest } from './record.js';

/**
 * The call that an entry stands for, with no key yet.
 * @throws TypeError if the request has been damaged since it was added.
 */
export function callOf(
  client: ClientSettings,
  scope: string,
  request: StoredRequest,
  signal?: Signal,
): Call<ClientSettings> {
  const { method, route, target, headers, timeout: stored, context, intent } = request.record;
  const timeout = stored === null ? Infinity : stored;
  const settings = applyOptions(client, {
    headers,
    body: bodyOf(request),
    scope,
    intent: intent?.name,
    context,
    timeout,
    // The client's limits were chosen for its own timeout, and must not cut the entry's short.
    deadline: client.deadline + (timeout ?? 0),
  });
  // Nobody is there to follow a 303 by hand, and only its target proves the write.
  if (settings.redirect === 'manual') settings.redirect = undefined;
  if (signal) settings.signal = [...settings.signal, signal];
  return createCall(settings, method, route, target);
}
