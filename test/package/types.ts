// A library's module, compiled with `declaration: true`: the compiler must be able to name every export's type.
import { byCursor, byLink, byOffset, byPage, createClient, defineProblem, memoryStore } from 'surefetch';
import { createClient as createLiteClient } from 'surefetch/lite';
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

export const membersOf = (error: unknown) => (error instanceof OutOfCredit ? { ...error } : undefined);

export const upload = async () => fetch('https://example.com', { method: 'PUT', body: await bytes });

// @ts-expect-error The types are real, and have not decayed to `any`.
export const wrong: Promise<string> = bytes;
