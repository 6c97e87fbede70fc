import * as is from '../../base/checks.js';
import { refuse } from '../../base/checks.js';
import { randomId } from '../../base/ids.js';
import { isObject } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import { type Call, createCall } from '../../core/call.js';
import { applyOptions } from '../../core/settings.js';
import { isStream } from '../../http/request/body.js';
import { mergeHeaders } from '../../http/request/headers.js';
import { joinForm } from '../../http/request/multipart.js';
import { fillPath, withQuery } from '../../http/request/url.js';
import { planKey } from '../keys/plan.js';
import type { ClientSettings } from '../options.js';
import { isCredential } from './credentials.js';
import { ENTRY_VERSION, type EntryRecord } from './record.js';
import type { AddOptions } from './types.js';

/** A request, ready to be stored. A Blob has still to be read. */
export interface Composed {
  record: EntryRecord;
  body: Uint8Array<ArrayBuffer> | Blob | null;
}

const RULES: is.Rules = {
  json: is.anything,
  body: is.anything,
  params: is.anything,
  query: is.anything,
  headers: is.anything,
  timeout: is.anything,
  id: is.text,
  meta: ['a value that JSON can hold', (meta) => quietly(() => JSON.stringify(meta)) !== undefined],
  context: [
    'an object that JSON can hold',
    (context) => isObject(context) && !!quietly(() => JSON.stringify(context)),
  ],
  lane: is.text,
  transaction: is.object,
};

/**
 * Checks a request as the client would, now, while there is still a caller to tell.
 * @throws TypeError that names the option at fault.
 */
export function compose(client: ClientSettings, method: string, path: string, options: AddOptions): Composed {
  is.check('options', options, is.object);
  const { json, body, params, query, headers = {}, timeout, meta, context } = is.checkAll('', options, RULES);
  const call = createCall(
    applyOptions(client, { json, body, params, query, headers, timeout }),
    method,
    path,
  );
  if (!/^(POST|PATCH|PUT|DELETE)$/.test(call.method)) refuse('method must be POST, PATCH, PUT or DELETE.');
  if (/^\s*(https?:)?\/\/[^/?#]*@/i.test(path))
    refuse('path must not hold credentials, which would be stored.');
  const { source } = planKey(call);
  if (source === 'caller')
    refuse(
      'The outbox makes each key. Leave it out of headers and json, and set id to add an entry only once.',
    );

  const own = { ...mergeHeaders({}, headers, 'headers') };
  for (const name in own) {
    if (own[name] !== undefined && isCredential(name)) {
      refuse(
        `headers: ${name} looks like a credential, which would be stored. Set it on the client, or in auth.`,
      );
    }
  }
  const { content, type } = contentOf(call);
  if (type) own['content-type'] = type;

  const bytes = typeof content === 'string' ? new TextEncoder().encode(content) : content;
  const record: EntryRecord = {
    version: ENTRY_VERSION,
    method: call.method,
    route: call.route,
    target: withQuery(fillPath(`${path}`, params), query),
    headers: Object.fromEntries(Object.entries(own).map(([name, value]) => [name, value ?? null])),
    bodyKind: json === undefined ? kindOf(content) : 'json',
    bodySize: bytes instanceof Blob ? bytes.size : bytes?.length,
    timeout,
    meta,
    context,
    key: source === 'client' ? randomId() : undefined,
  };
  return { record, body: bytes };
}

/** The type is fixed now, so that it still fits the bytes whatever the client's headers are by then. */
function contentOf({ request }: Call): { content: Composed['body'] | string; type: string | undefined } {
  const { payload = null, type, form } = request.body;
  if (form) {
    const content = joinForm(form, randomId());
    return { content, type: content.type };
  }
  if (isStream(payload)) refuse('body must not be a stream, which cannot be stored. Pass a Blob.');
  return {
    content: payload,
    type: 'content-type' in request.headers ? request.headers['content-type'] : type,
  };
}

function kindOf(content: Composed['body'] | string): EntryRecord['bodyKind'] {
  if (content === null) return 'none';
  return typeof content === 'string' ? 'text' : 'bytes';
}
