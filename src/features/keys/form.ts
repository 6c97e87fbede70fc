import { isBlob } from '../../base/bytes.js';
import { RequestError } from '../../base/errors.js';
import { blame } from '../../base/failure.js';
import { digest, randomId } from '../../base/ids.js';
import { within } from '../../base/limits.js';
import type { Call } from '../../core/call.js';
import { joinForm } from '../../http/request/multipart.js';
import { withHeader } from '../../http/request/request.js';

export const blameBody = blame(RequestError, 'has a body that could not be read');

/** Whether the body needs `sealBody` before it can be sent. */
export function isUnsealed({ request: { body } }: Call): boolean {
  return !!body.form || isBlob(body.payload);
}

/**
 * Encodes a form. Under a key, which a later call may send again, the boundary comes from the content.
 * @throws Failure
 */
export async function sealBody<Made extends Call>(call: Made, keyed: boolean): Promise<Made> {
  const { form } = call.request.body;
  if (!form) return call;
  const boundary = keyed ? await within(call.limits, digest(form.flat()), blameBody) : randomId();
  const payload = joinForm(form, boundary);
  const request = { ...call.request, body: { payload, type: payload.type, form } };
  return { ...call, request: withHeader(request, 'content-type', payload.type) };
}
