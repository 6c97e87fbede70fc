import { type Bytes, byteLengthOf, isBlob, readBlob } from '../../../base/bytes.js';
import type { Failure } from '../../../base/failure.js';
import { digest } from '../../../base/ids.js';
import type { Awaitable } from '../../../base/types.js';
import type { Call } from '../../../core/call/call.js';
import { joinForm, splitForm } from '../../../http/request/multipart.js';
import { checkBlobSize, entriesOfForm, fetchCanSend } from '../../../http/runtime.js';
import { sealForCall, sealForIntent } from '../../keys/form.js';
import type { EntryRecord, StoredForm, StoredRequest } from './record.js';

/** A body as it is stored, with its own Content-Type. */
export interface StoredBody extends Pick<EntryRecord, 'bodyKind' | 'bodySize' | 'form'> {
  readonly body: StoredRequest['body'];
  readonly type: string | undefined;
}

export interface BodyTerms {
  readonly keepsBlobs: boolean;
  /** A direct call may send the same form under the same key, so its boundary must come from its content. */
  readonly isShared: boolean;
}

/** Turns a call's body into what the store takes. It returns a promise only for a file or a form. */
export function storeBody(call: Call, terms: BodyTerms): Awaitable<StoredBody> {
  const { payload = null, type, form } = call.request.body;
  if (form) return storeForm(call, terms);
  if (payload === null) return { bodyKind: 'none', body: null, type };
  if (isBlob(payload))
    return terms.keepsBlobs && fetchCanSend(payload)
      ? sized('blob', payload, type)
      : storeBytes(payload, type);
  if (typeof payload !== 'string') return sized('bytes', payload as Bytes, type);
  return sized(call.settings.json === undefined ? 'text' : 'json', new TextEncoder().encode(payload), type);
}

function sized(bodyKind: EntryRecord['bodyKind'], body: Bytes | Blob, type: string | undefined): StoredBody {
  return { bodyKind, bodySize: sizeOf(body), body, type };
}

async function storeBytes(blob: Blob, type: string | undefined): Promise<StoredBody> {
  await checkBlobSize(blob);
  return sized('bytes', await readBlob(blob), type);
}

async function storeForm(call: Call, { keepsBlobs, isShared }: BodyTerms): Promise<StoredBody> {
  // Read before the first `await`, since the caller may go on to change the form.
  const entries = entriesOfForm(call.settings.body as FormData);
  const files = entries.map(([, value]) => value).filter(isBlob);
  const staysBlob = keepsBlobs && files.length > 0 && files.every(fetchCanSend);
  // Bytes are compared as they are when an entry is added again, so the same form must give the same bytes.
  const sealed = await (isShared || !staysBlob ? sealForIntent : sealForCall)(call).catch(
    (failure: Failure) => Promise.reject(failure.members?.cause ?? failure),
  );
  const { payload, type = '' } = sealed.request.body;
  if (!staysBlob) return sized('bytes', isBlob(payload) ? await readBlob(payload) : (payload as Bytes), type);

  const fields = entries.map(([name, value]): StoredForm['fields'][number] => [
    name,
    isBlob(value) ? { name: (value as File).name, type: value.type, size: value.size } : `${value}`,
  ]);
  const boundary = type.slice(type.indexOf('=') + 1);
  return { ...sized('form', new Blob(files), type), form: { boundary, fields } };
}

const sizeOf = (body: Bytes | Blob | null): number | undefined => (body ? byteLengthOf(body) : undefined);

export function hasTextBody({ bodyKind }: EntryRecord): boolean {
  return bodyKind === 'json' || bodyKind === 'text';
}

export function hasWholeBody({ record, body }: StoredRequest): boolean {
  return sizeOf(body) === record.bodySize;
}

/** The body in the form in which it was added, except that JSON is text. */
export function bodyOf({ record, body }: StoredRequest): string | Bytes | Blob | FormData | undefined {
  if (isBlob(body)) return record.form ? formOf(record.form, body) : body;
  if (!body || record.bodyKind === 'bytes') return body ?? undefined;
  // A body is sent as it was added, with any byte order mark.
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(body);
}

/** The body as it is sent, which is the same bytes every time. */
export function payloadOf(request: StoredRequest): string | Bytes | Blob | undefined {
  const { form } = request.record;
  const body = bodyOf(request);
  return form ? joinForm(splitForm(body as FormData), form.boundary) : (body as string | Bytes | Blob);
}

function formOf({ fields }: StoredForm, files: Blob): FormData {
  const form = new FormData();
  let offset = 0;
  for (const [name, value] of fields) {
    if (typeof value === 'string') {
      form.append(name, value);
    } else {
      form.append(name, files.slice(offset, offset + value.size, value.type), value.name);
      offset += value.size;
    }
  }
  return form;
}

export async function isSameBody(a: StoredRequest, b: StoredRequest): Promise<boolean> {
  return sizeOf(a.body) === sizeOf(b.body) && (await digestBody(a)) === (await digestBody(b));
}

export function digestBody({ record, body }: StoredRequest): Promise<string> {
  return digest([JSON.stringify(record.form?.fields ?? []), body ?? '']);
}
