import fc from 'fast-check';
import { createClient, memoryStore } from 'surefetch';
import * as lite from 'surefetch/lite';
import { expect, test, vi } from 'vitest';
import { runToEnd } from '../rules/senders.js';
import { fakeFetch, partBody, socketError, stall, useFakeClock } from '../support/fakes.js';
import { BASE_URL, reply } from '../support/mock-api.js';

useFakeClock();

const REPLIES = {
  created: reply(201, { id: 1 }),
  invalid: reply(422, { errors: { amount: ['Too low'] } }),
  unauthorized: reply(401),
  running: reply(409),
  limited: reply(429, {}, { 'retry-after': '1' }),
  unavailable: reply(503),
  seeOther: reply(303, undefined, { location: '/v1/orders/1' }),
  refused: socketError('ECONNREFUSED'),
  reset: socketError('ECONNRESET'),
  truncated: partBody(200, 'breaks'),
  stalled: stall,
};

/** The options that use each part. They report what they see to `note`. */
const OPTIONS = {
  withPlugins: (note) => ({
    plugins: [
      {
        call: (request, next) => next(note('call plugin', request.route)),
        attempt: (request, next) => next(request.headers.set('x-attempt', `${request.attempt}`)),
      },
    ],
  }),
  withReconcile: (note, { found }) => ({
    reconcile: { within: 500, check: ({ body }) => note('check', body) ?? { outcome: found, data: 'found' } },
  }),
  withIntents: (_, { method, keyed }) => (keyed && method !== 'GET' ? { intent: 'order' } : {}),
  withRateLimits: () => ({ maxInFlight: 1 }),
  withStreams: (note) => ({ idleTimeout: 700, onDownloadProgress: ({ loaded }) => note('progress', loaded) }),
};

/** What the server saw and what the caller got. Keys are random, so they are numbered. */
async function play(create, parts: string[], scenario) {
  const { method, keyed, replies } = scenario;
  const notes = [];
  const note = (...facts) => void notes.push(facts);
  const keys = [];
  const numberOf = (key) => key && (keys.includes(key) ? keys.indexOf(key) + 1 : keys.push(key));
  const { fetch, seen } = fakeFetch(...replies.map((name) => REPLIES[name]), REPLIES.created);
  const { intent, ...options } = Object.assign({}, ...parts.map((part) => OPTIONS[part](note, scenario)));
  const api = create({
    baseUrl: BASE_URL,
    fetch,
    store: memoryStore(),
    idempotency: keyed,
    auth: ({ refresh }) => `Bearer ${refresh}`,
    onSettled: ({ status, attempt }) => note('settled', status, attempt),
  });
  const json = method === 'GET' ? undefined : { amount: 1 };
  const got = await runToEnd(
    api
      .extend(options)
      .request(method, 'orders', { json, intent })
      .then(
        ({ data, status, attempts, reconciled }) => ({ data, status, attempts, reconciled }),
        ({ name, outcome, status, attempts, fieldErrors }) => ({
          name,
          outcome,
          status,
          attempts,
          fieldErrors,
        }),
      ),
  );
  const requests = seen.map(({ method, url, headers, text }) => ({
    line: `${method} ${url}`,
    headers: { ...Object.fromEntries(headers), 'idempotency-key': numberOf(headers.get('idempotency-key')) },
    text,
  }));
  return { got, requests, notes };
}

const { withPlugins, withReconcile, withIntents, withRateLimits, withStreams } = lite;
const PARTS = { withPlugins, withReconcile, withIntents, withRateLimits, withStreams };
const NAMES = Object.keys(PARTS);
const SETS = Array.from({ length: 2 ** NAMES.length }, (_, bits) => [
  NAMES.filter((_, at) => bits & (1 << at)),
]);

test.each(SETS)('lite with %j, in any order, behaves as the full client does', async (set) => {
  const random = vi.spyOn(Math, 'random').mockReturnValue(0.5);
  const scenarios = fc.record({
    method: fc.constantFrom('GET', 'POST', 'PUT'),
    keyed: fc.boolean(),
    found: fc.constantFrom('applied', 'not-applied'),
    replies: fc.array(fc.constantFrom(...Object.keys(REPLIES)), { minLength: 1, maxLength: 5 }),
  });
  const orders = fc.shuffledSubarray(set, { minLength: set.length });
  await fc.assert(
    fc.asyncProperty(scenarios, orders, async (scenario, order) => {
      const use = order.map((name) => PARTS[name]);
      const full = await play(createClient, set, scenario);
      expect(full.requests).not.toEqual([]);
      expect(await play((options) => lite.createClient({ ...options, use }), set, scenario)).toEqual(full);
    }),
    { seed: SETS.findIndex(([other]) => other === set), numRuns: 15 },
  );
  random.mockRestore();
});
