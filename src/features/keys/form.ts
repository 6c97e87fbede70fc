import { isBlob, readBlob } from '../../base/bytes.js';
import { RequestError } from '../../base/errors.js';
import { failingAs } from '../../base/failure.js';
import { digest, randomId } from '../../base/ids.js';
import { within } from '../../base/limits.js';
import type { Awaitable } from '../../base/types.js';
import type { Call } from '../../core/call/call.js';
import type { FrozenBody } from '../../http/request/body.js';
import { withHeader } from '../../http/request/headers.js';
import { type FormParts, firstFreeBoundary, isForeignFile, joinForm } from '../../http/request/multipart.js';
import { checkBlobSize, fetchCanSend } from '../../http/runtime.js';

type ChooseBoundary = (form: FormParts) => Awaitable<string>;

export const bodyFailure = failingAs(RequestError, 'has a body that could not be read');

/** Sealing prepares a body to be sent. It joins a form's parts, and reads a Blob that `fetch` cannot send. */
export function isUnsealed({ request: { body } }: Call): boolean {
  return !!body.form || isBlob(body.payload);
}

/**
 * A later call may send the same key again, so under a key the same form is always the same bytes.
 * @throws Failure, or TypeError for a Blob whose size is wrong.
 */
export function sealForCall<Made extends Call>(call: Made): Promise<Made> {
  return sealCall(call, call.key ? firstFreeBoundary : randomId);
}

/**
 * The boundary is the form's digest. Stored fingerprints cover it, so a change is a new format version.
 * @throws Failure, or TypeError for a Blob whose size is wrong.
 */
export function sealForIntent<Made extends Call>(call: Made): Promise<Made> {
  return sealCall(call, (form) => digest(form.flat()));
}

async function sealCall<Made extends Call>(call: Made, chooseBoundary: ChooseBoundary): Promise<Made> {
  const { request } = call;
  for (const piece of request.body.form?.flat() ?? [request.body.payload]) await checkBlobSize(piece);
  const body = await within(call.limits, seal(request.body, chooseBoundary), bodyFailure);
  const headers = body.form ? withHeader(request.headers, 'content-type', body.type) : request.headers;
  return { ...call, request: { ...request, headers, body } };
}

async function seal(body: FrozenBody, chooseBoundary: ChooseBoundary): Promise<FrozenBody> {
  const { form } = body;
  const blob = form ? joinForm(await adoptFiles(form), await chooseBoundary(form)) : (body.payload as Blob);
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
