import { createHash } from 'node:crypto';
import { File as OtherFile, FormData as OtherFormData } from 'formdata-node';
import nodeFetch from 'node-fetch';
import { fetch as undiciFetch } from 'undici';
import { expect, test } from 'vitest';
import { seedOrders } from '../../support/reference-api/index.js';
import { useBackend } from '../runtimes/backend.js';
import { withMsw, withNock } from './mocks.js';
import { connect, everyday } from './programs/everyday.js';
import { startApp } from './react-native/app.js';
import { inJest, inVitest } from './runners.js';

// happy-dom's `fetch` enforces CORS.
const newBackend = useBackend({ cors: { origin: '*' } });

const sha256 = createHash('sha256').update('scanné').digest('hex');

test.each([
  ['vitest with jsdom', inVitest('jsdom')],
  ['vitest with happy-dom', inVitest('happy-dom')],
  ['Jest with its defaults', inJest()],
  ['Jest with jest-fixed-jsdom', inJest('jest-fixed-jsdom')],
  ['msw', withMsw],
  ['nock', withNock],
  ["undici's fetch", (options) => everyday({ ...options, fetch: undiciFetch })],
  ['node-fetch', (options) => everyday({ ...options, fetch: nodeFetch })],
  ['React Native', async (options) => (await startApp()).run('everyday', options)],
])('JSON, a form, a Blob, intents, a problem and a walk all work under %s', async (_, run) => {
  const { db, tenant, proxy, options, applied } = await newBackend();
  await seedOrders(db, { tenant, count: 5 });
  proxy.play('drop-response');
  const results = await run(options);

  const once = (data) => [
    { status: 201, replayed: false, data },
    { status: 201, replayed: true, data },
  ];
  expect(results).toMatchObject({
    json: { status: 201, attempts: 2, replayed: true, data: { reference: 'café' } },
    form: { status: 201, data: { file_name: 'scan.txt', sha256 } },
    blob: once({ reference: 'blob' }),
    intent: once({ reference: 'intent' }),
    formIntent: once({ sha256 }),
    problem: {
      name: 'ProblemError',
      status: 422,
      outcome: 'not-applied',
      fieldErrors: [{ path: ['amount'] }],
    },
    walk: Array(5).fill({ id: expect.any(String) }),
  });
  expect(await applied()).toEqual(['café', 'form', 'blob', 'intent', 'form-intent']);
});

test("another library's form and file are sent", async () => {
  const { options } = await newBackend();
  const body = new OtherFormData();
  body.append('reference', 'other');
  body.append('file', new OtherFile(['scanné'], 'scan.txt'));
  expect(await connect(options).post('receipts', { body })).toMatchObject({ file_name: 'scan.txt', sha256 });
});
