import { isBlob, readBlob } from '../../base/bytes.js';
import { RequestError } from '../../base/errors.js';
import { failingAs } from '../../base/failure.js';
import { digest, randomId } from '../../base/ids.js';
import { within } from '../../base/limits.js';
import type { Call } from '../../core/call.js';
import type { FrozenBody } from '../../http/request/body.js';
import { withHeader } from '../../http/request/headers.js';
import { type FormParts, isForeignFile, joinForm } from '../../http/request/multipart.js';
import { fetchCanSend } from '../../http/runtime.js';

export const bodyFailure = failingAs(RequestError, 'has a body that could not be read');

/** Whether the body needs `sealBody` before it can be sent. */
export function isUnsealed({ request: { body } }: Call): boolean {
  return !!body.form || isBlob(body.payload);
}

/**
 * Encodes a form, and reads a Blob that could not be sent as it is. Under a key, which a later call may
 * send again, a form's boundary comes from its content.
 * @throws Failure
 */
export async function sealBody<Made extends Call>(call: Made, keyed: boolean): Promise<Made> {
  const body = await within(call.limits, seal(call.request.body, keyed), bodyFailure);
  const { request } = call;
  const headers = body.form ? withHeader(request.headers, 'content-type', body.type) : request.headers;
  return { ...call, request: { ...request, headers, body } };
}

async function seal(body: FrozenBody, keyed: boolean): Promise<FrozenBody> {
  const { form } = body;
  const blob = form
    ? joinForm(await adoptFiles(form), keyed ? await digest(form.flat()) : randomId())
    : (body.payload as Blob);
  return { form, type: blob.type || undefined, payload: fetchCanSend(blob) ? blob : await readBlob(blob) };
}

function adoptFiles(form: FormParts): Promise<FormParts> {
  return Promise.all(
    form.map(
      async ([head, content]) =>
        [head, isForeignFile(content) ? new Blob([await readBlob(content)]) : content] as const,
    ),
  );
}
