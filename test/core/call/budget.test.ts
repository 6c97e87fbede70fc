import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quickClient, runOut, useFakeClock } from '../../support/fakes.js';

useFakeClock();

/** A client on a bare transport, since these tests make thousands of requests. */
function setUp(statusOf, headers = new Headers()) {
  const server = { statusOf, requests: 0 };
  function transport({ url }) {
    server.requests++;
    const head = {
      status: server.statusOf(url),
      url: url.href,
      headers,
      header: (name) => headers.get(name),
    };
    return { head: Promise.resolve(head), read: async () => {}, cancel() {} };
  }
  return Object.assign(server, { api: quickClient({ transport }) });
}

/** Makes calls one after another, and counts those that succeed. */
async function inARow(count, call) {
  async function run() {
    let successes = 0;
    for (let n = 0; n < count; n++)
      successes += await call().then(
        () => 1,
        () => 0,
      );
    return successes;
  }
  return (await runOut(run())).result;
}

async function spentBudget(headers, status = 503) {
  const server = setUp(() => status, headers);
  await inARow(40, () => server.api.get('orders'));
  return server;
}

const attemptsOf = async (call) => (await runOut(call)).result.attempts;

test.each([3, 50])('1,000 calls into an outage make 1,080 requests with a limit of %i', async (limit) => {
  const server = setUp(() => 503);
  await inARow(1000, () => server.api.get('orders', { retry: { limit } }));
  expect(server.requests).toBe(1080);
});

test('with 20% random faults, at least 99% of 3,000 calls succeed', async () => {
  const draws = fc.sample(fc.noBias(fc.nat(4)), { seed: 1, numRuns: 5000 });
  const server = setUp(() => (draws.pop() === 0 ? 503 : 200));
  const successes = await inARow(3000, () => server.api.get('orders'));
  expect(successes).toBeGreaterThanOrEqual(2970);
  expect(server.requests).toBeGreaterThan(3600);
});

test('500 parallel calls that each fail once all succeed', async () => {
  const failed = new Set();
  const server = setUp(({ href }) => (failed.has(href) ? 200 : failed.add(href) && 503));
  const calls = Array.from({ length: 500 }, (_, n) => server.api.request('GET', `orders/${n}`));
  const { result } = await runOut(Promise.all(calls));
  expect(result.map(({ attempts }) => attempts)).toEqual(Array(500).fill(2));
});

test('successes refill the budget', async () => {
  const server = await spentBudget();
  server.statusOf = ({ pathname }) => (pathname.endsWith('up') ? 200 : 503);
  expect(await attemptsOf(server.api.get('down'))).toBe(1);
  await inARow(4, () => server.api.get('up'));
  expect(await attemptsOf(server.api.get('down'))).toBe(3);
});

test('a budget is shared with extend, and not with another origin or client', async () => {
  const { api } = await spentBudget();
  expect(await attemptsOf(api.extend({ scope: 'ada' }).get('orders'))).toBe(1);
  expect(await attemptsOf(api.extend({ baseUrl: 'https://other.test' }).get('orders'))).toBe(4);
  expect(await attemptsOf(setUp(() => 503).api.get('orders'))).toBe(4);
});

test('budget: false lifts it', async () => {
  const { api } = await spentBudget();
  expect(await attemptsOf(api.get('orders', { retry: { budget: false } }))).toBe(4);
});

test('a 5xx spends it even if it asks for a wait', async () => {
  const server = await spentBudget(new Headers({ 'retry-after': '1' }));
  expect(server.requests).toBe(120);
  expect(await attemptsOf(server.api.get('orders'))).toBe(1);
});

test('waits that a rate limit asked for spend none of it', async () => {
  const headers = new Headers({ 'retry-after': '1' });
  const server = await spentBudget(headers, 429);
  headers.delete('retry-after');
  expect(server.requests).toBe(160);
  expect(await attemptsOf(server.api.get('orders'))).toBe(4);
});

test('polls of a key in progress spend none of it', async () => {
  const server = setUp(() => (server.requests > 1 && server.requests < 200 ? 409 : 503));
  expect(await attemptsOf(server.api.post('payments', { idempotency: true }))).toBe(202);
});
