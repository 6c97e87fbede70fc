// A library's module, compiled with `declaration: true`: the compiler must be able to name every export's type.
import {
  byCursor,
  byLink,
  byOffset,
  byPage,
  catching,
  createClient,
  defineProblem,
  memoryStore,
} from 'surefetch';
import { toFetch } from 'surefetch/fetch';
import { createClient as createLiteClient, paginate as walkLite } from 'surefetch/lite';
import { createOutbox } from 'surefetch/outbox';
import { xhrTransport } from 'surefetch/xhr';

export const OutOfCredit = defineProblem('out-of-credit');
export const store = memoryStore();
export const api = createClient({ baseUrl: 'https://api.example.com', idempotency: true, store, scope: 'a' });
export const child = api.extend({ timeout: 1000 });
export const { intents, get, post, request, paginate, extend } = api;
export const intent = api.intents.get('pay');
export const result = api.request('POST', 'payments', { json: {} });
export const bytes = api.get('export', { as: 'bytes' });
export const styles = [byCursor(), byLink(), byOffset(), byPage()];
export const walk = api.paginate<{ id: string }>('orders');
export const pages = walk.pages();
export const outbox = createOutbox(api);
export const entries = outbox.list();
export const flushed = outbox.flush();

export const lite = createLiteClient({ transport: xhrTransport() });
export const transport = xhrTransport();
export const { ...outboxMembers } = outbox;

interface Answer<Body> {
  content: { 'application/json': Body };
}
export interface Paths {
  '/notes': {
    get: { responses: { 200: Answer<{ text: string }[]>; 404: Answer<{ missing: string }> } };
    post: {
      requestBody: { content: { 'application/x-www-form-urlencoded': { tags: string[] } } };
      responses: { 201: Answer<{ text: string }>; '4XX': Answer<{ reason: string }> };
    };
  };
}
export const typed = createClient<Paths>();
export const { ...typedMembers } = typed;
export const { ...liteMembers } = createLiteClient<Paths>();
export const getNotes = typed.get<'/notes'>;
export const postNote = typed.post<'/notes'>;
export const posted = typed.post('/notes', { form: { tags: ['a'] } });
export const caught = catching(posted);
export const reason: Promise<string | false> = caught.then(
  ({ error }) => error?.status === 422 && error.body.reason,
);
export const walkNotes = () => createClient<Paths>().paginate('/notes');
export const walkNotesLite = () => walkLite(createLiteClient<Paths>(), '/notes');
export const notes: Promise<{ text: string }[]> = walkLite(createLiteClient<Paths>(), '/notes').toArray();

export const membersOf = (error: unknown) => (error instanceof OutOfCredit ? { ...error } : undefined);

export const upload = async () => fetch('https://example.com', { method: 'PUT', body: await bytes });

export const sdkFetch: typeof fetch = toFetch(createLiteClient<Paths>(), ({ method }) => ({
  safe: method === 'POST',
}));

// @ts-expect-error The types are real, and have not decayed to `any`.
export const wrong: Promise<string> = bytes;
