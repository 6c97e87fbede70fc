// A page that queues files. `delivered` and `progress` are what its callbacks have been given.
import { indexedDbStore } from 'surefetch/indexeddb';
import { createClient, withStreams } from 'surefetch/lite';
import { createOutbox } from 'surefetch/outbox';
import { upload } from 'surefetch/streams';
import { xhrTransport } from 'surefetch/xhr';

const [delivered, progress] = [[], []];

function openOutbox({ showsProgress = false, ...options } = {}) {
  const api = createClient({
    use: [withStreams],
    baseUrl: '/',
    scope: 'ada',
    idempotency: { retention: 24 * 3600_000 },
    store: indexedDbStore(),
    ...(showsProgress && { transport: xhrTransport(), onUploadProgress: (event) => progress.push(event) }),
    ...options,
  });
  return createOutbox(api, { upload, onDelivered: ({ id, data }) => delivered.push({ id, data }) });
}

const picker = document.body.appendChild(Object.assign(document.createElement('input'), { type: 'file' }));

Object.assign(window, { delivered, openOutbox, picker, progress });
