import * as is from '../../base/checks.js';
import { randomId } from '../../base/ids.js';
import { createLimits } from '../../base/limits.js';
import { isStream } from '../../http/request/body.js';
import { fillPath } from '../../http/request/params.js';
import { buildRequest } from '../../http/request/request.js';
import { withoutQuery } from '../../http/request/url.js';
import { isIdempotent, isSafe } from '../../policy/methods.js';
import { refuseWithout } from '../options/part.js';
import type { Call, Settings } from './call.js';
import { withUploadTime } from './upload-time.js';

/**
 * If `target` is given, the call is sent there, and `path` is only its route.
 * @throws TypeError that names the option at fault.
 */
export function createCall<Full extends Settings>(
  given: Full,
  method: string,
  path: string | URL,
  target?: string,
): Call<Full> {
  is.check('method', method, is.token);
  is.check('path', path, is.url);
  if (given.schema && given.as === 'stream') is.refuse("schema cannot check as: 'stream'.");
  const request = buildRequest(given, method.toUpperCase(), target ?? fillPath(`${path}`, given.params));
  if (!given.parts.receiveStream && (given.as === 'stream' || isStream(request.body.payload)))
    refuseWithout('withStreams', given.as === 'stream' ? "as: 'stream'" : 'A stream body');
  const settings = withUploadTime(given, request);
  let id: string | undefined;
  return {
    id: () => (id ??= randomId()),
    settings,
    // A copy, so that a plugin's changes stay with this call.
    context: { ...settings.context },
    method: request.method,
    // Observers log it, so it has no query and no userinfo.
    route: withoutQuery(`${path}`).replace(/^(https?:\/\/)[^/]*@/i, '$1'),
    url: request.url,
    writes: !settings.safe && !isSafe(method),
    idempotent: isIdempotent(method),
    limits: createLimits(settings.signal, 'deadline', settings.deadline),
    request,
    key: undefined,
  };
}
