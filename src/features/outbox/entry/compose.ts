import * as is from '../../../base/checks.js';
import { refuse } from '../../../base/checks.js';
import { randomId } from '../../../base/ids.js';
import { isObject } from '../../../base/json.js';
import { isPromise } from '../../../base/promises.js';
import { quietly } from '../../../base/quietly.js';
import type { Awaitable } from '../../../base/types.js';
import type { Call } from '../../../core/call/call.js';
import { createCall } from '../../../core/call/create-call.js';
import { applyOptions } from '../../../core/options/settings.js';
import { isStream } from '../../../http/request/body.js';
import { mergeHeaders } from '../../../http/request/headers.js';
import { fillPath } from '../../../http/request/params.js';
import { defaultsBeside, namesIn, withQuery } from '../../../http/request/query.js';
import { planKey } from '../../keys/plan.js';
import type { CallOptions, ClientSettings } from '../../options.js';
import { checkTusOptions } from '../../streams/upload-state.js';
import { withCoverage } from '../../writes/reconciler.js';
import type { Setup } from '../setup.js';
import type { AddOptions, EntryChanges } from '../types.js';
import { type StoredBody, storeBody } from './body.js';
import { collectBlanks, markSlashedBlanks, withBlanks, withMarkers } from './later.js';
import type { EntryRecord, StoredRequest } from './record.js';
import { isCredential } from './redact.js';

const isJson = (value: unknown): boolean => quietly(() => JSON.stringify(value)) !== undefined;

/** The client checks the options that a call also has. */
export const CHANGE_RULES: is.Rules<EntryChanges> = {
  json: is.anything,
  body: is.anything,
  form: is.anything,
  query: is.anything,
  headers: is.anything,
  timeout: is.anything,
  meta: ['a value that JSON can hold', isJson],
  runAt: [
    'a Date or epoch milliseconds',
    (at) => (typeof at === 'number' || at instanceof Date) && new Date(at).getTime() >= 0,
  ],
};

const ADD_RULES: is.Rules<AddOptions> = {
  ...CHANGE_RULES,
  params: is.anything,
  as: is.oneOf('json', 'text'),
  id: is.text,
  intent: is.text,
  context: ['an object that JSON can hold', (context) => isObject(context) && isJson(context)],
  lane: is.text,
  resumable: is.object,
  // A transaction of postgres.js is a function.
  transaction: ['an object', (transaction) => isObject(transaction) || typeof transaction === 'function'],
};

/**
 * Checks a request as the client would, while there is still a caller to tell. It returns the request as it is
 * stored. It returns a promise only for a file or a form.
 * @throws TypeError that names the option at fault.
 */
export function compose(
  setup: Setup,
  method: string,
  path: string,
  options: AddOptions,
): Awaitable<StoredRequest> {
  is.check('options', options, is.object);
  const { json, body, timeout, as, runAt, intent, meta, context, resumable } = is.checkAll(
    '',
    options,
    ADD_RULES,
  );
  const { built, blanks } = collectBlanks(() => {
    const { params, query, headers, form } = options;
    const marked = withMarkers<CallOptions>({ params, query, headers, form });
    const settings = applyOptions(setup.settings, { ...marked, json, body, timeout });
    return { marked, call: createCall({ ...settings, intent }, method, path) };
  });
  const { call, marked } = built;
  checkRequest(call, `${path}`, options);
  if (resumable && !setup.upload)
    refuse("resumable needs an outbox with the upload option. Import upload from 'surefetch/streams'.");

  const { defaultQuery, arrayFormat } = call.settings;
  const queryNames = namesIn(marked.query).filter(
    (name) => defaultsBeside(defaultQuery, [name]) !== defaultQuery,
  );
  const filledPath = fillPath(markSlashedBlanks(`${path}`, options.params), marked.params);
  const record = {
    method: call.method,
    route: call.route,
    target: withQuery(filledPath, marked.query, arrayFormat),
    queryNames: queryNames.length > 0 ? queryNames : undefined,
    headers: storedHeaders(marked.headers ?? {}),
    timeout,
    as: as === 'text' ? as : undefined,
    runAt: runAt === undefined ? undefined : new Date(runAt).getTime(),
    // Copies, since the caller may change these while a file is being read.
    ...JSON.parse(
      JSON.stringify({ meta, context, resumable: resumable && checkTusOptions('resumable.', resumable) }),
    ),
    ...keyFor(setup, call, !!resumable),
  };
  const withBody = ({ body, type, ...facts }: StoredBody): StoredRequest => {
    // The type is fixed now, so that it still fits the bytes whatever the client's headers are by then.
    const { headers } = call.request;
    const stated = 'content-type' in headers && !call.request.body.form ? headers['content-type'] : type;
    const typed = stated && !resumable ? { ...record.headers, 'content-type': stated } : record.headers;
    return withBlanks({ record: { ...record, ...facts, headers: typed }, body }, blanks);
  };
  const stored = storeBody(call, { keepsBlobs: setup.keepsBlobs, isShared: !!intent });
  return isPromise(stored) ? stored.then(withBody) : withBody(stored);
}

function checkRequest({ method, request }: Call, path: string, { resumable }: AddOptions): void {
  const { payload } = request.body;
  if (!/^(POST|PATCH|PUT|DELETE)$/.test(method)) refuse('method must be POST, PATCH, PUT or DELETE.');
  if (/^\s*(https?:)?\/\/[^/?#]*@/i.test(path))
    refuse('path must not hold credentials, which would be stored.');
  if (isStream(payload)) refuse('body must not be a stream, which cannot be stored. Pass a Blob.');
  if (resumable && (method !== 'POST' || typeof payload !== 'object'))
    refuse('resumable needs a POST whose body is a Blob or bytes.');
}

function storedHeaders(headers: NonNullable<CallOptions['headers']>): EntryRecord['headers'] {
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

/** An entry has a key if the client's own call would. An upload needs none, since it resumes where it stopped. */
function keyFor(
  { keyPlace }: Setup,
  call: Call<ClientSettings>,
  isUpload: boolean,
): Pick<EntryRecord, 'key' | 'keyless' | 'keyPlace' | 'intent'> {
  const { idempotency, intent: name } = call.settings;
  const source = isUpload ? 'none' : planKey(call).source;
  if (source === 'caller')
    refuse('The outbox makes each key. Leave it out of headers and json, and set id or intent instead.');
  if (source !== 'none' && idempotency.declared)
    return { key: randomId(), keyPlace, intent: name === undefined ? undefined : { name } };
  return {
    keyless: isUpload || withCoverage(call).idempotent ? undefined : true,
    intent: name === undefined ? undefined : { name, nonce: randomId() },
  };
}
