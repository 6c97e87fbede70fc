import { type Bytes, isBlob, readBlob } from '../../base/bytes.js';
import * as is from '../../base/checks.js';
import { refuse } from '../../base/checks.js';
import type { Failure } from '../../base/failure.js';
import { digestText, randomId } from '../../base/ids.js';
import { isObject } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import type { Awaitable } from '../../base/types.js';
import { type Call, createCall } from '../../core/call.js';
import { applyOptions } from '../../core/settings.js';
import { isStream } from '../../http/request/body.js';
import { mergeHeaders } from '../../http/request/headers.js';
import { fillPath, type Params, type Query, withQuery } from '../../http/request/url.js';
import { sealBody } from '../keys/form.js';
import { planKey } from '../keys/plan.js';
import type { ClientSettings } from '../options.js';
import { isCredential } from './credentials.js';
import { type Blanks, collectBlanks, withMarkers } from './later.js';
import type { EntryRecord, StoredRequest } from './record.js';
import type { AddOptions } from './types.js';

const isJson = (value: unknown): boolean => quietly(() => JSON.stringify(value)) !== undefined;

const RULES: Record<keyof AddOptions, is.Rule> = {
  json: is.anything,
  body: is.anything,
  params: is.anything,
  query: is.anything,
  headers: is.anything,
  timeout: is.anything,
  id: is.text,
  intent: is.text,
  meta: ['a value that JSON can hold', isJson],
  context: ['an object that JSON can hold', (context) => isObject(context) && isJson(context)],
  lane: is.text,
  // A transaction of postgres.js is a function.
  transaction: ['an object', (transaction) => isObject(transaction) || typeof transaction === 'function'],
};

/**
 * Checks a request as the client would, now, while there is still a caller to tell. It gives a promise only
 * if a file has to be read.
 * @throws TypeError that names the option at fault.
 */
export function compose(
  client: ClientSettings,
  method: string,
  path: string,
  options: AddOptions,
): Awaitable<StoredRequest> {
  is.check('options', options, is.object);
  const { json, body, headers = {}, timeout, intent, meta, context } = is.checkAll('', options, RULES);
  const { built, blanks } = collectBlanks(() => {
    const [params, query] = [withMarkers<Params>(options.params), withMarkers<Query>(options.query)];
    const settings = applyOptions(client, { json, body, params, query, headers, timeout, intent });
    return {
      call: createCall(settings, method, path),
      target: withQuery(fillPath(`${path}`, params), query),
    };
  });
  const { call, target } = built;
  if (!/^(POST|PATCH|PUT|DELETE)$/.test(call.method)) refuse('method must be POST, PATCH, PUT or DELETE.');
  if (/^\s*(https?:)?\/\/[^/?#]*@/i.test(path))
    refuse('path must not hold credentials, which would be stored.');
  const { source } = planKey(call);
  if (source === 'caller')
    refuse('The outbox makes each key. Leave it out of headers and json, and set id or intent instead.');

  const { payload = null, form } = call.request.body;
  if (isStream(payload)) refuse('body must not be a stream, which cannot be stored. Pass a Blob.');
  const text = typeof payload === 'string' ? payload : undefined;
  const record: EntryRecord = {
    method: call.method,
    route: call.route,
    target,
    headers: storedHeaders(headers),
    bodyKind: json === undefined ? kindOf(form ?? payload) : 'json',
    timeout,
    // Copies, since the caller may change these while a file is being read.
    ...JSON.parse(JSON.stringify({ meta, context })),
    key: source === 'none' ? undefined : randomId(),
    intent: intent && { name: intent },
    ...blanksIn(target, text, blanks),
  };
  if (form || isBlob(payload)) return withFile(record, call);
  return withBody(
    record,
    call,
    text === undefined ? (payload as Bytes | null) : new TextEncoder().encode(text),
  );
}

function storedHeaders(headers: NonNullable<AddOptions['headers']>): EntryRecord['headers'] {
  const own = Object.entries(mergeHeaders({}, headers, 'headers'));
  for (const [name, value] of own) {
    if (value !== undefined && isCredential(name)) {
      refuse(
        `headers: ${name} looks like a credential, which would be stored. Set it on the client, or in auth.`,
      );
    }
  }
  return Object.fromEntries(own.map(([name, value]) => [name, value ?? null]));
}

function kindOf(content: unknown): EntryRecord['bodyKind'] {
  if (content === null) return 'none';
  return typeof content === 'string' ? 'text' : 'bytes';
}

/** The blanks that the request has, and what stays the same about it once they are filled. */
export function blanksIn(target: string, text = '', all: Blanks): Pick<EntryRecord, 'blanks' | 'template'> {
  const used = Object.entries(all).filter(([marker]) => target.includes(marker) || text.includes(marker));
  if (used.length === 0) return { blanks: undefined, template: undefined };
  const template = used.reduce(
    (form, [marker, ref]) => form.replaceAll(marker, () => ref),
    `${target} ${text}`,
  );
  return { blanks: Object.fromEntries(used), template: digestText(template) };
}

/** A form's boundary comes from its content, so the same form is the same bytes here and in a direct call. */
async function withFile(record: EntryRecord, call: Call): Promise<StoredRequest> {
  const sealed = !call.request.body.form
    ? call
    : await sealBody(call, true).catch((failure: Failure) =>
        Promise.reject(failure.members?.cause ?? failure),
      );
  return withBody(record, sealed, await readBlob(sealed.request.body.payload as Blob));
}

/** The type is fixed now, so that it still fits the bytes whatever the client's headers are by then. */
function withBody(record: EntryRecord, { request }: Call, body: Bytes | null): StoredRequest {
  const type = 'content-type' in request.headers ? request.headers['content-type'] : request.body.type;
  const headers = type ? { ...record.headers, 'content-type': type } : record.headers;
  return { record: { ...record, headers, bodySize: body?.length }, body };
}
