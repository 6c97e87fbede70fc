import 'fake-indexeddb/auto';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { http } from 'msw';
import { faulty, idempotent, paginated, problem } from 'surefetch/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { useMockApi } from '../support/mock-api.js';

// The code that a newcomer copies first is run as it is printed.

const BASE_URL = 'https://api.example.com/v1';
const { server } = useMockApi();

async function blocksOf(page) {
  const text = await readFile(new URL(`../../${page}`, import.meta.url), 'utf8');
  return Array.from(text.matchAll(/^```ts\n(.*?)^```/gms), ([, code]) => code);
}

async function run(...blocks) {
  const folder = await mkdtemp(join(tmpdir(), 'surefetch-docs-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, 'example.ts'), blocks.join('\n'));
  return import(join(folder, 'example.ts'));
}

/** An API that honours keys, and loses its first answer to a payment. */
function serve() {
  const charge = vi.fn(() => Response.json({ id: 'p_1' }, { status: 201 }));
  const outOfCredit = { type: 'https://api.example.com/problems/out-of-credit', detail: 'Top up.' };
  server.use(
    http.get(`${BASE_URL}/orders/o_17`, () => Response.json({ total: 500 })),
    http.get(`${BASE_URL}/orders`, paginated([{ id: 'a' }, { id: 'b' }], { pageSize: 1 })),
    http.post(`${BASE_URL}/payments`, faulty(idempotent(charge), ['lose-response'])),
    http.post(`${BASE_URL}/payouts`, problem(402, outOfCredit)),
  );
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  return { charge, logged: log.mock.calls };
}

test("the README's example charges once, shows the problem and lists every order", async () => {
  const { charge, logged } = serve();
  await run(...(await blocksOf('README.md')));
  expect(charge).toHaveBeenCalledOnce();
  expect(logged).toEqual([['Top up.'], ['a'], ['b']]);
});

const [firstCall, outcome, keys, intent, outbox] = await blocksOf('docs/guide.md');

test('in the guide, a lost answer with no key is not retried, and leaves doubt', async () => {
  const { charge, logged } = serve();
  await run('const show = console.log;', firstCall, outcome);
  expect(charge).toHaveBeenCalledOnce();
  expect(logged).toEqual([['We are checking your payment.']]);
});

test('in the guide, a key makes that one payment, and a second call another', async () => {
  const { charge } = serve();
  await run(keys);
  expect(charge).toHaveBeenCalledOnce();
  await run(keys);
  expect(charge).toHaveBeenCalledTimes(2);
});

test('in the guide, an intent is one payment over two runs and the outbox', async () => {
  const { charge, logged } = serve();
  await run(intent);
  const example = await run(intent, outbox, 'export { outbox };');
  onTestFinished(() => example.outbox.stop());
  await vi.waitFor(() => expect(logged).toEqual([['Paid', { id: 'p_1' }]]), { timeout: 4000 });
  expect(charge).toHaveBeenCalledOnce();
});
