import fc from 'fast-check';
import { memoryStore } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { expect, test, vi } from 'vitest';
import { advance, clientOn, useFakeClock, withEntries } from '../setup.js';

useFakeClock();

const LEASE_MS = 3000;

const scenarios = fc.record({
  scopes: fc.array(fc.constantFrom('healthy', 'healthy', 'flaky', 'hung', 'failing', 'limited'), {
    minLength: 1,
    maxLength: 8,
  }),
  entries: fc.array(
    fc.record({ scope: fc.nat(7), lane: fc.constantFrom('a', 'b', undefined), answerMs: fc.nat(40) }),
    { minLength: 5, maxLength: 40, size: 'max' },
  ),
  concurrency: fc.integer({ min: 1, max: 8 }),
  /** The first worker dies before or after that one of its calls to the store, the server or `onDelivered`. */
  diesAt: fc.nat(120),
});

const never = () => new Promise<never>(() => {});
const after = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Honours keys. A flaky scope refuses each entry's first request, and the sick ones do as their names say. */
function createServer(kinds: Map<string, string>, answerMs: Map<string, number>) {
  const [seen, applied] = [new Set<string>(), new Map<string, string>()];
  async function answer(id: string, key: string) {
    const [kind, isFirst] = [kinds.get(id), !seen.has(id)];
    seen.add(id);
    if (kind === 'hung') return never();
    const status = { failing: 503, limited: 429, flaky: isFirst ? 429 : 204, healthy: 204 }[kind];
    if (status === 204 && !applied.has(key)) applied.set(key, id);
    await after(answerMs.get(id));
    const headers = new Headers(kind === 'limited' ? { 'retry-after': '600' } : {});
    return { status, url: '', redirected: false, headers, header: (name) => headers.get(name) };
  }
  return { seen, applied, answer };
}

/** A worker that freezes for good at a step, as one that is killed does. It notes what it holds a claim on. */
function startWorker(store, server, options, steps = Infinity) {
  const claimed = new Set<string>();
  const step = () => (steps-- > 0 ? undefined : never());
  const mortal =
    (work) =>
    async (...given) => {
      await step();
      const result = await work(...given);
      await step();
      return result;
    };
  const { entries } = store;
  const dying = withEntries(store, {
    claim: mortal(async (owner, request) => {
      const claim = await entries.claim(owner, request);
      for (const { id } of claim.entries) claimed.add(id);
      return claim;
    }),
    update: mortal((owner, id, ...rest) => claimed.delete(id) && entries.update(owner, id, ...rest)),
    remove: mortal((owner, id, token) => claimed.delete(id) && entries.remove(owner, id, token)),
    renew: mortal(entries.renew),
  });
  const transport = ({ url, headers }) => ({
    head: mortal(server.answer)(url.pathname.split('/').at(-1), headers['idempotency-key']),
    read: async () => {},
    cancel() {},
    neverLeft: () => false,
  });
  const client = clientOn(dying, { scope: undefined, transport, retry: { maxDelay: 500 } });
  const onDelivered = mortal(options.onDelivered);
  const outbox = createOutbox(client, { ...options, scopes: 'all', lease: LEASE_MS, onDelivered });
  outbox.start();
  return { claimed, kill: () => (steps = 0) };
}

async function play({ scopes, entries, concurrency, diesAt }) {
  const store = memoryStore();
  const observer = createOutbox(clientOn(store, { scope: undefined }), { scopes: 'all' });
  const added = entries.map((entry, index) => ({
    ...entry,
    id: `${index}`,
    scope: entry.scope % scopes.length,
  }));
  for (const { id, scope, lane } of added) await observer.scope(`${scope}`).add('POST', id, { id, lane });
  const kinds = new Map(added.map(({ id, scope }) => [id, scopes[scope]]));
  const server = createServer(kinds, new Map(added.map(({ id, answerMs }) => [id, answerMs])));
  const handedOver = new Set<string>();
  const options = { concurrency, onDelivered: ({ id }) => handedOver.add(id) };

  const first = startWorker(store, server, options, diesAt);
  await advance(900);
  first.kill();
  await advance(0);
  const unsentInDoubt = (await observer.list()).filter(
    ({ id, outcome }) => outcome !== 'not-applied' && !server.seen.has(id),
  );
  expect(unsentInDoubt.filter(({ id }) => !first.claimed.has(id))).toEqual([]);
  expect(first.claimed.size).toBeLessThanOrEqual(concurrency);

  // Each hung scope may cost a second, and a flaky entry two answers and a backoff. Nothing waits for a timeout.
  startWorker(store, server, options);
  await advance(LEASE_MS + 1250 + scopes.length * 1000 + added.length * 450);
  const sound = added.filter(({ id }) => /healthy|flaky/.test(kinds.get(id)));
  const applied = [...server.applied.values()];
  expect([...handedOver].sort()).toEqual(sound.map(({ id }) => id).sort());
  expect([...applied].sort()).toEqual(sound.map(({ id }) => id).sort());
  for (const { scope, lane } of sound.filter(({ lane }) => lane)) {
    const inLane = sound.filter((entry) => entry.scope === scope && entry.lane === lane).map(({ id }) => id);
    expect(applied.filter((id) => inLane.includes(id))).toEqual(inLane);
  }
}

test('beside sick scopes and through a crash, healthy ones are sent in order, and only claims are left in doubt', async () => {
  const property = fc.asyncProperty(scenarios, play).afterEach(() => void vi.clearAllTimers());
  await fc.assert(property, { seed: 19, numRuns: 80 });
}, 60_000);
