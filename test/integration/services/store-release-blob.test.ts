import 'fake-indexeddb/auto';
import { indexedDbStore } from 'surefetch/indexeddb';
import { expect, onTestFinished, test } from 'vitest';
import { outboxOn } from '../../features/outbox/setup.js';
import { BASE_URL } from '../../support/mock-api.js';
import { buildRelease } from '../../support/release.js';

test('0.2.0 parks an entry whose body is a Blob, and leaves it whole', async () => {
  const sent = [];
  async function fetch(request: Request) {
    sent.push(await request.text());
    return new Response(null, { status: 204 });
  }
  const { outbox } = outboxOn(indexedDbStore(), {}, { fetch });
  await outbox.add('POST', 'photos', { id: 'photo', body: new Blob(['pixels'], { type: 'image/png' }) });
  await outbox.add('POST', 'notes', { body: 'text' });

  const release = await buildRelease();
  onTestFinished(release.remove);
  const modules = ['index', 'outbox', 'indexeddb'].map((name) => import(`${release.folder}/dist/${name}.js`));
  const old = Object.assign({}, ...(await Promise.all(modules)));
  const options = { baseUrl: BASE_URL, scope: 'acme', idempotency: { retention: 3600_000 }, fetch };
  const oldOutbox = old.createOutbox(old.createClient({ ...options, store: old.indexedDbStore() }));
  expect(await oldOutbox.flush()).toEqual({ delivered: 1, pending: 0, parked: 1 });
  expect(await oldOutbox.get('photo')).toMatchObject({ reason: 'unreadable' });
  expect(sent).toEqual(['text']);

  expect((await outbox.get('photo')).body).toMatchObject({ type: 'image/png', size: 6 });
  await outbox.retry('photo');
  await outbox.flush();
  expect(sent).toEqual(['text', 'pixels']);
});
