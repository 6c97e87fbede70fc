import { createClient } from 'surefetch';
import type { paths } from '../generated/awkward.js';

const api = createClient<paths>();
const form = { amount: 5, capture: true };
declare const lines: readonly { text: string }[];
declare const currency: string | undefined;

// A form's fields are checked at every depth. One with a default may be left out.
api.post('/forms', { form });
api.post('/forms', { form: { ...form, currency, lines, metadata: { order: '7' } }, arrayFormat: 'indices' });
api.post('/forms', { form: { ...form, metadata: '' } });
api.request('POST', '/forms', { form });
api.post('/forms', { body: new URLSearchParams() });
// @ts-expect-error Expected 2 arguments
api.post('/forms');
// @ts-expect-error Property 'capture' is missing
api.post('/forms', { form: { amount: 5 } });
// @ts-expect-error 'string' is not assignable to type 'number'
api.post('/forms', { form: { amount: '5', capture: true } });
// @ts-expect-error 'tip' does not exist
api.post('/forms', { form: { amount: 5, capture: true, tip: 1 } });
// @ts-expect-error 'number' is not assignable to type 'string'
api.post('/forms', { form: { ...form, lines: [{ text: 1 }] } });
// @ts-expect-error 'number' is not assignable to type 'string'
api.post('/forms', { form: { ...form, metadata: { order: 7 } } });
// @ts-expect-error '"pipes"' is not assignable
api.post('/forms', { form, arrayFormat: 'pipes' });

// A form that the spec does not describe takes any fields.
api.put('/forms');
api.put('/forms', { form: { any: { thing: [1] } } });
// @ts-expect-error 'string' is not assignable
api.put('/forms', { form: 'a=1' });

// It goes only where the spec has one, and alone.
api.post('/json-or-form', { form: { text: 'hello' } });
// @ts-expect-error is not assignable to type 'undefined'
api.post('/json-or-form', { form: { text: 'hello' }, json: { text: 'hello' } });
// @ts-expect-error is not assignable to type 'undefined'
api.post('/forms', { form, body: new URLSearchParams() });
// @ts-expect-error This operation takes no json
api.post('/forms', { json: form });
// @ts-expect-error This operation takes json
api.post('/optional-body', { form: { text: 'hello' } });
// @ts-expect-error This operation takes no form
api.put('/file', { body: 'text', form });
// @ts-expect-error This operation takes no body
api.get('/filters', { form });

// A nested query is checked in the same way.
api.get('/filters', { query: { created: { gte: 5 } } });
api.get('/forms', { query: { filter: { notes: lines } } });
// @ts-expect-error 'string' is not assignable to type 'number'
api.get('/filters', { query: { created: { gte: '5' } } });
// @ts-expect-error 'lte' does not exist
api.get('/filters', { query: { created: { gte: 5, lte: 6 } } });
// @ts-expect-error Property 'filter' is missing
api.get('/forms', { query: {} });
// @ts-expect-error Property 'notes' is missing
api.get('/forms', { query: { filter: { job: 1 } } });

// With no spec
interface Address {
  city: string;
}
declare const address: Address;
const plain = createClient();
plain.post('customers', { form: { address, lines, since: new Date() }, query: { created: { gte: 5 } } });
plain.post('customers', { form: address });
// @ts-expect-error 'string' is not assignable
plain.post('customers', { form: 'a=1' });
// @ts-expect-error 'Promise<Address>' is not assignable
plain.post('customers', { form: Promise.resolve(address) });
