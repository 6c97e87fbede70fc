import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import qs from 'qs';
import { createExpressApp } from 'stripe-stateful-mock';
import { type ArrayFormat, createClient, type Fields, memoryStore } from 'surefetch';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { stripe } from '../../../docs/examples/recipes/stripe.js';
import { failureOf } from '../../support/failure-of.js';

const stops: (() => void)[] = [];
afterAll(() => {
  for (const stop of stops) stop();
});

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, '127.0.0.1');
  stops.push(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Answers with the request as qs has parsed it. Under `/comma`, qs splits lists at commas. */
function serveQs(): Promise<string> {
  return serve(async (request, response) => {
    const [path, search = ''] = `${request.url}`.split('?');
    const parse = (encoded: string) => qs.parse(encoded, { comma: path === '/comma', depth: 10 });
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ query: parse(search), form: parse(await text(request)) }));
  });
}

function servePhp(): Promise<string> {
  const php = spawn('php', ['-S', '127.0.0.1:0', fileURLToPath(new URL('forms.php', import.meta.url))]);
  stops.push(() => php.kill());
  return new Promise((resolve, reject) => {
    php.on('error', reject).stderr.on('data', (log) => {
      const [url] = `${log}`.match(/http:\/\/127\.0\.0\.1:\d+/) ?? [];
      if (url) resolve(url);
    });
  });
}

const origins = { qs: '', PHP: '' };
beforeAll(async () => {
  [origins.qs, origins.PHP] = await Promise.all([serveQs(), servePhp()]);
});

const ORDER = {
  note: 'a+b & c=d, [e]=f%20 é\n',
  tags: ['x&y', '[z]', ''],
  metadata: { order: '7', 'a&b=c': '1', 'd,e': '2', 'f.g h': '3', '%5Bi%5D': '4' },
  lines: [
    { sku: 'a', sizes: ['s', 'm'] },
    { sku: 'b', price: { amount: '5' } },
  ],
};

describe.each<['qs' | 'PHP', ArrayFormat]>([
  ['qs', 'repeat'],
  ['qs', 'brackets'],
  ['qs', 'indices'],
  ['qs', 'comma'],
  // PHP keeps only the last of a repeated name, and splits nothing at commas.
  ['PHP', 'brackets'],
  ['PHP', 'indices'],
])('%s, with arrayFormat %s', (parser, arrayFormat) => {
  async function expectToArrive(fields: Fields): Promise<void> {
    const api = createClient({ baseUrl: origins[parser], arrayFormat });
    const parsed = await api.post(arrayFormat, { query: fields, form: fields });
    expect(parsed).toEqual({ query: fields, form: fields });
  }

  test('reads a nested form and query as they were written', () => expectToArrive(ORDER));

  test('takes any text in a value or a nested name for text', async () => {
    const symbols = [...'[]&=,+%#;?. "\\é😀', '%5D', ']=', 'a'];
    const textOf = (allowed: string[]) => fc.string({ unit: fc.constantFrom(...allowed), minLength: 1 });
    const name = textOf(symbols.filter((symbol) => !/[[\]]/.test(symbol))).filter((it) => it.trim() !== '');
    const item = textOf(symbols.filter((symbol) => arrayFormat !== 'comma' || symbol !== ','));
    const value = fc.oneof(textOf(symbols), fc.array(item, { minLength: 2, maxLength: 3 }));
    const object = fc.dictionary(name, value, { minKeys: 1, maxKeys: 3 });
    const fields = fc.record({ value, object, list: fc.array(object, { minLength: 1, maxLength: 2 }) });
    await fc.assert(fc.asyncProperty(fields, expectToArrive), { seed: 1, numRuns: 40 });
  });
});

describe('stripe-stateful-mock', () => {
  let baseUrl: string;
  beforeAll(async () => {
    baseUrl = `${await serve(createExpressApp())}/v1`;
  });

  test('the recipe makes a customer from nested fields, and lists it', async () => {
    const { addCustomer, customers } = stripe('sk_test_a', baseUrl);
    const form = { description: 'Zoë & Co, [Ltd]', metadata: { order: '7' }, preferred_locales: ['fr'] };
    const customer = await addCustomer(form);
    expect(customer).toMatchObject(form);
    expect(await customers.toArray()).toEqual([customer]);
  });

  test('a form under an intent is replayed after a restart, and a changed one is held back', async () => {
    const store = memoryStore();
    const charge = (order: number) =>
      createClient({
        baseUrl,
        auth: () => 'Bearer sk_test_a',
        idempotency: { format: 'bare' },
        store: { ...store },
      }).request<{ id: string }>('POST', 'charges', {
        form: { amount: 500, currency: 'eur', source: 'tok_visa', metadata: { order } },
        intent: 'charge',
      });
    const first = await charge(7);
    expect(first.data).toMatchObject({ amount: 500, metadata: { order: '7' } });
    expect(await charge(7)).toMatchObject({ replayed: true, data: { id: first.data.id } });
    expect(await failureOf(charge(8))).toMatchObject({ reason: 'conflict' });
  });
});
