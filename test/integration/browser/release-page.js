// Bundled twice: with this release, and with 0.2.0.
import { createClient } from 'surefetch';
import { indexedDbStore } from 'surefetch/indexeddb';
import { createOutbox } from 'surefetch/outbox';

const idempotency = { retention: 24 * 3600_000 };
const api = createClient({ baseUrl: '/', scope: 'ada', idempotency, store: indexedDbStore() });
const outbox = createOutbox(api);

const file = new File(['a photo'], 'crack.jpg', { type: 'image/jpeg' });
const form = new FormData();
form.set('photo', file);
const contents = { json: { json: { site: 'Brücke' } }, file: { body: file }, form: { body: form } };

const queue = (id, options) => outbox.add('POST', id, { id, ...contents[id], ...options });

Object.assign(window, { outbox, queue });
