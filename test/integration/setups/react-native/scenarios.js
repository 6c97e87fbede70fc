import { openDatabaseSync } from 'expo-sqlite';
import { createOutbox } from 'surefetch/outbox';
import { sqliteStore } from 'surefetch/sqlite';
import { summarize } from '../../runtimes/programs/summarize.js';
import { connect, payment, receipt } from '../programs/everyday.js';

export { everyday } from '../programs/everyday.js';

const onDisk = (options) => connect({ ...options, store: sqliteStore(openDatabaseSync('app.db')) });

export const call = async ({ options, request }) =>
  summarize((async () => connect(options).request(...request))());

export const pay = (options) =>
  summarize(onDisk(options).request('POST', 'payments', { json: payment('A'), intent: 'pay:A' }));

export async function enqueue(options) {
  const outbox = createOutbox(onDisk(options));
  await outbox.add('POST', 'payments', { json: payment('first'), lane: 'till' });
  await outbox.add('POST', 'receipts', { body: receipt('scan'), lane: 'till' });
  return outbox.list();
}

export const flush = (options) => createOutbox(onDisk(options)).flush();

export function uploadByUri(options) {
  const body = new FormData();
  body.append('photo', { uri: 'file:///photo.jpg', name: 'photo.jpg', type: 'image/jpeg' });
  return summarize(connect(options).request('POST', 'receipts', { body }));
}

/** Uploads a file as the manual says to. */
export async function uploadFetched({ options, uri }) {
  const blob = await (await fetch(uri)).blob();
  const body = new FormData();
  body.append('reference', 'photo');
  body.append('file', new File([blob], 'photo.jpg', { type: 'image/jpeg' }));
  return summarize(connect(options).request('POST', 'receipts', { body, intent: 'photo' }));
}
