import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { serve } from '../../support/socket-server.js';
import { useBackend } from '../runtimes/backend.js';
import { newPhone, startApp } from './react-native/app.js';

const newBackend = useBackend();
const sha256Of = (content) => createHash('sha256').update(content).digest('hex');

async function callMoved(method, options = {}) {
  const { url } = await serve((request, response) => {
    if (request.url === '/old') response.writeHead(301, { location: '/new' }).end();
    else response.end('{"moved":true}');
  });
  return (await startApp()).run('call', {
    options: { baseUrl: url, scope: 'a' },
    request: [method, 'old', options],
  });
}

test('a POST that the phone turned into a GET after a 301 is in doubt', async () => {
  expect(await callMoved('POST', { json: {} })).toMatchObject({ outcome: 'unknown', attempts: 1 });
});

test('a read follows a redirect', async () => {
  expect(await callMoved('GET')).toMatchObject({ status: 200, data: { moved: true } });
});

test('an intent in expo-sqlite keeps its key through a restart', async () => {
  const { proxy, options, applied } = await newBackend();
  const phone = newPhone();
  proxy.play('drop-response');
  const lost = await (await startApp({ phone })).run('pay', { ...options, retry: false });
  const resent = await (await startApp({ phone })).run('pay', options);

  expect(lost).toMatchObject({ name: 'NetworkError', outcome: 'unknown' });
  expect(resent).toMatchObject({ status: 201, replayed: true, idempotencyKey: lost.idempotencyKey });
  expect(await applied()).toEqual(['A']);
});

test('an outbox in expo-sqlite delivers JSON and a form after a restart', async () => {
  const { db, tenant, options, applied } = await newBackend();
  const phone = newPhone();
  expect(await (await startApp({ phone })).run('enqueue', options)).toHaveLength(2);
  expect(await (await startApp({ phone })).run('flush', options)).toMatchObject({ delivered: 2, pending: 0 });

  expect(await applied()).toEqual(['first', 'scan']);
  const { rows } = await db.query('select sha256 from receipts where tenant = $1', [tenant]);
  expect(rows).toEqual([{ sha256: sha256Of('scanné') }]);
});

test('a file given by its uri is refused unsent, and goes once it has been fetched', async () => {
  const { proxy, options } = await newBackend();
  const photo = Buffer.of(255, 216, 0, 10);
  const { url: uri } = await serve((_, response) => response.end(photo));
  const app = await startApp();

  expect((await app.run('uploadByUri', options)).message).toMatch(/photo must be text or a File.*fetch/);
  expect(proxy.log).toEqual([]);
  expect((await app.run('uploadFetched', { options, uri })).data).toMatchObject({ sha256: sha256Of(photo) });
});

test.each([
  ['crypto', 'react-native-get-random-values'],
  ['URL', 'react-native-url-polyfill'],
  ['TextDecoder', '@bacons/text-decoder'],
])(
  'without a polyfill for %s, a write is refused unsent, by a message that names %s',
  async (without, name) => {
    const { proxy, options } = await newBackend();
    const app = await startApp({ without });
    const error = await app.run('call', { options, request: ['POST', 'payments', { json: {} }] });
    expect(error.message).toContain(name);
    expect(proxy.log).toEqual([]);
  },
);
