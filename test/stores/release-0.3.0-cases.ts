// What must hold of the files in release-0.3.0. Each has the same entries, intents, pause and signed-in scope.
import type { Store } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { upload } from 'surefetch/streams';
import { expect, onTestFinished, vi } from 'vitest';
import { clientOn, pretendBrowser } from '../features/outbox/setup.js';
import { HOUR } from './samples.js';

/** Two minutes after the files were written, when a dead worker's lease and each check's `within` are over. */
export const OPENED_AT = 1_798_744_795_000;

/** The server has four bytes of one upload, and has finished and moved another. */
function tusResponse(method: string, path: string) {
  if (method === 'POST') return new Response(null, { status: 201, headers: { location: '/v1/files/new' } });
  if (path.endsWith('/last')) return new Response(null, { status: 404 });
  const headers = { 'upload-offset': method === 'HEAD' ? '4' : '10', 'upload-length': '10' };
  return new Response(null, { status: 204, headers });
}

function workerOn(store: Store) {
  const seen = [];
  async function fetch(request: Request) {
    const { method, headers } = request;
    const path = new URL(request.url).pathname.replace('/v1/', '');
    seen.push({
      line: `${method} ${path}`,
      headers,
      body: Buffer.from(await request.arrayBuffer()).toString('latin1'),
    });
    return path.startsWith('files') ? tusResponse(method, path) : new Response(null, { status: 204 });
  }
  const check = ({ body }) =>
    body.reference === 'landed' ? { outcome: 'applied', data: { id: 7 } } : { outcome: 'not-applied' };
  const api = clientOn(store, { fetch, reconcile: { within: 60_000, check } });
  const delivered = [];
  const outbox = createOutbox(api, {
    scopes: 'all',
    upload,
    resolve: (ref) => `${ref}-7`,
    onDelivered: (event) => delivered.push(event),
  });
  const sentTo = (line: string) => seen.filter((request) => request.line === line);
  return { api, outbox, seen, sentTo, delivered };
}

export const cases: Record<string, (store: Store, text: string) => Promise<void>> = {
  async 'every entry is listed as it was left'(store) {
    const { outbox } = workerOn(store);
    expect(await outbox.list()).toMatchObject([
      { id: 'parked', scope: 'acme', reason: 'rejected', outcome: 'not-applied', attempts: 1 },
      { id: 'in-doubt', lane: 'l', meta: { n: 2 }, outcome: 'unknown', lastError: { name: 'NetworkError' } },
      { id: 'unconfirmed', reason: 'unconfirmed', outcome: 'unknown' },
      { id: 'landed', state: 'pending', outcome: 'unknown' },
      { id: 'missing', state: 'pending', outcome: 'unknown' },
      { id: 'half-uploaded', state: 'pending', outcome: 'unknown' },
      { id: 'last-chunk-lost', state: 'pending', outcome: 'unknown' },
      { id: 'told-to-wait', scope: 'globex', outcome: 'unknown', lastError: { status: 503 } },
      { id: 'paused', scope: 'globex', outcome: 'not-applied', attempts: 0 },
      { id: 'claimed', scope: 'initech', outcome: 'unknown', sending: false },
      { id: 'behind', lane: 'l', outcome: 'not-applied', dueAt: undefined },
      ...['scheduled', 'later', 'form', 'not-uploaded'].map((id) => ({ id, outcome: 'not-applied' })),
    ]);
    const problem = { title: 'Too low', headers: { 'x-request-id': 'r-1' } };
    expect(await outbox.get('parked')).toMatchObject({ body: { amount: 0 }, problem });
    expect(((await outbox.get('scheduled')).dueAt - Date.now()) / HOUR).toBeCloseTo(10, 0);
  },

  async 'entries and intents are sent whole, under their stored keys'(store, text) {
    const { api, outbox, seen, sentTo } = workerOn(store);
    await outbox.update('scheduled', { runAt: 0 });
    await outbox.flush({ now: true });
    await api.post('payments', { json: { amount: 8 }, intent: 'pay:lost' });
    await api.post('payments', { json: { amount: 9 }, intent: 'pay:done' });

    const amounts = sentTo('POST payments').map(({ body }) => JSON.parse(body).amount);
    expect(amounts.sort()).toEqual([2, 3, 8, 9]);
    expect(sentTo('PUT notes/1')).toMatchObject([{ body: '\x00\xff' }]);
    expect(sentTo('POST hooks')).toMatchObject([{ body: 'ping' }]);
    const [edit] = sentTo('PATCH orders/order-7');
    expect([edit.body, edit.headers.get('if-match')]).toEqual(['order=order-7', 'etag-7']);
    const [{ body, headers }] = sentTo('POST photos');
    const form = await new Response(Buffer.from(body, 'latin1'), { headers }).formData();
    const photo = form.get('photo') as File;
    expect([form.get('site'), photo.name, await photo.text()]).toEqual(['Brücke', 'crack.jpg', 'a photo']);

    for (const { headers } of seen.filter(({ line }) => !/files|issues/.test(line)))
      expect(text).toContain(JSON.parse(headers.get('idempotency-key')));
    expect(await api.intents.get('pay:2')).toMatchObject({ state: 'done' });
  },

  async 'checks in progress go on, and only the write that is missing is sent again'(store) {
    const { outbox, sentTo, delivered } = workerOn(store);
    await outbox.flush();
    expect(sentTo('POST issues')).toMatchObject([{ body: '{"reference":"missing"}' }]);
    expect(delivered.find(({ id }) => id === 'landed')).toMatchObject({ data: { id: 7 }, reconciled: true });
    expect(await outbox.get('unconfirmed')).toMatchObject({ reason: 'unconfirmed' });
  },

  async 'an upload resumes, and one that may have finished is not started again'(store) {
    const { outbox, sentTo } = workerOn(store);
    await outbox.flush({ now: true });
    expect(sentTo('PATCH files/half')).toMatchObject([{ body: '456789' }]);
    expect(sentTo('POST files').map(({ headers }) => headers.get('upload-metadata'))).toEqual([
      `filename ${btoa('not-uploaded.txt')}`,
    ]);
    expect(sentTo('PATCH files/new')).toMatchObject([{ body: '0123456789' }]);
    expect(await outbox.get('last-chunk-lost')).toMatchObject({ state: 'parked', outcome: 'unknown' });
  },

  async 'a stored pause holds until resume'(store) {
    const { outbox, delivered } = workerOn(store);
    const globex = outbox.scope('globex');
    await outbox.flush({ now: true });
    const { pending, pausedUntil } = await globex.stats();
    expect([pending, Math.round((pausedUntil - Date.now()) / HOUR)]).toEqual([2, 20]);
    await globex.resume();
    await outbox.flush();
    expect(delivered.filter(({ scope }) => scope === 'globex')).toHaveLength(2);
  },

  async 'in a browser, the scope that had started is still the one that is signed in'(store) {
    pretendBrowser();
    onTestFinished(() => void vi.unstubAllGlobals());
    const { outbox, delivered } = workerOn(store);
    await outbox.flush();
    expect(new Set(delivered.map(({ scope }) => scope))).toEqual(new Set(['acme']));
    await outbox.stop();
    const other = workerOn(store).outbox;
    expect(await other.flush({ now: true })).toMatchObject({ delivered: 0 });
  },
};
