import 'fake-indexeddb/auto';
import { http } from 'msw';
import { faulty, idempotent, paginated, problem } from 'surefetch/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { useMockApi } from '../support/mock-api.js';
import { blocksOf, run } from './printed-code.js';

// The code that a newcomer copies first is run as it is printed.

const BASE_URL = 'https://api.example.com/v1';
const { server } = useMockApi();

/** An API that loses its first response to a payment. It honours any key that it is sent, and has a search. */
function serve() {
  const payments = [];
  const charge = vi.fn(async ({ request }) => {
    const { reference } = await request.json();
    const payment = { id: `p_${payments.length + 1}`, reference };
    payments.push(payment);
    return Response.json(payment, { status: 201 });
  });
  function search({ request }) {
    const wanted = new URL(request.url).searchParams.get('reference');
    return Response.json(payments.filter(({ reference }) => reference === wanted));
  }
  server.use(
    http.get(`${BASE_URL}/orders/o_17`, () => Response.json({ total: 500 })),
    http.get(`${BASE_URL}/payments`, search),
    http.post(`${BASE_URL}/payments`, faulty(idempotent(charge), ['lose-response'])),
  );
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  return { charge, logged: log.mock.calls };
}

test("the README's example charges once after a lost response, and reads every page", async () => {
  const { charge, logged } = serve();
  server.use(http.get(`${BASE_URL}/payments`, paginated(['a', 'b', 'c'], { pageSize: 2 })));
  await run(...(await blocksOf('README.md')));
  expect(charge).toHaveBeenCalledOnce();
  expect(logged).toEqual([['a'], ['b'], ['c']]);
});

test("the README's example recognises its problem type", async () => {
  const { logged } = serve();
  const outOfCredit = { type: 'https://api.example.com/out-of-credit', detail: 'Top up first.' };
  server.use(
    http.post(`${BASE_URL}/payments`, problem(402, outOfCredit)),
    http.get(`${BASE_URL}/payments`, paginated([])),
  );
  await run(...(await blocksOf('README.md')));
  expect(logged).toEqual([['Top up first.', 'not-applied']]);
});

const [firstCall, outcome, keys, intent, outbox, noKeys] = await blocksOf('docs/guide/first-steps.md');

test('in the guide, a lost response with no key is not retried, and leaves doubt', async () => {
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

test('in the guide, a payment with no key is found, and not sent again', async () => {
  const { charge } = serve();
  await run(noKeys);
  expect(charge).toHaveBeenCalledOnce();
});

test('the outbox for an API with no keys makes one issue, although its response is lost and it is added twice', async () => {
  const issues = [];
  async function create({ request }) {
    issues.push(await request.json());
    return Response.json(issues.at(-1), { status: 201 });
  }
  server.use(
    http.post('https://tracker.example.com/v1/issues', faulty(create, ['lose-response'])),
    http.get('https://tracker.example.com/v1/issues', () => Response.json(issues)),
  );
  const example = await run(
    "import { memoryStore } from 'surefetch';",
    "const [store, ticket] = [memoryStore(), { id: 't_1', title: 'Leak' }];",
    (await blocksOf('docs/guide/no-keys.md')).at(-1),
    'export { json, outbox };',
  );
  onTestFinished(() => example.outbox.stop());
  await vi.waitFor(async () => expect(await example.outbox.list()).toEqual([]), { timeout: 4000 });

  await example.outbox.add('POST', 'issues', { json: example.json, intent: 'issue:t_1' });
  await example.outbox.flush();
  expect(issues).toEqual([{ title: 'Leak', reference: 't_1' }]);
});
