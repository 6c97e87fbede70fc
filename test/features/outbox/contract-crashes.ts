import fc from 'fast-check';
import type { Store } from 'surefetch';
import { createOutbox } from 'surefetch/outbox';
import { expect, test } from 'vitest';
import type { Backend } from '../../stores/backends.js';
import { queueOf } from '../../stores/samples.js';
import { clientOn, elapse, RETENTION, withEntries } from './setup.js';

const scenarios = fc.record({
  lanes: fc.array(fc.constantFrom('a', 'b', undefined), { minLength: 2, maxLength: 4 }),
  concurrency: fc.integer({ min: 1, max: 3 }),
  faults: fc.array(fc.constantFrom('none', 'drop-request', 'drop-response', '429', '503'), { maxLength: 5 }),
  /** Each worker dies at that step. After some, the server forgets its keys before the next starts. */
  lives: fc.array(
    fc.record({ steps: fc.nat(16), outlastsKeys: fc.constantFrom(false, false, false, true) }),
    { minLength: 1, maxLength: 4 },
  ),
});

/** A server that honours keys for as long as it remembers them. */
function createServer(faults: string[]) {
  const keys = new Set<string>();
  const applied: string[] = [];
  async function fetch(request: Request) {
    const fault = faults.shift();
    const id = await request.text();
    if (fault === '429' || fault === '503') return new Response(null, { status: Number(fault) });
    const key = request.headers.get('idempotency-key');
    if (fault !== 'drop-request' && !keys.has(key)) {
      keys.add(key);
      applied.push(id);
    }
    if (fault?.startsWith('drop')) throw new TypeError('fetch failed');
    return Response.json({ id });
  }
  return { fetch, keys, applied };
}

const DEAD = new Error('The worker is dead.');

/** Wraps all that a worker can do to the world. After `steps` calls and returns, none has any effect. */
function mortal(steps: number) {
  let left = steps;
  const step = () => {
    if (left-- <= 0) throw DEAD;
  };
  return (work) =>
    async (...args) => {
      step();
      const result = await work(...args);
      step();
      return result;
    };
}

async function play(open: () => Store, { lanes, concurrency, faults, lives }) {
  const server = createServer([...faults]);
  const handedOver = new Set<string>();
  const store = open();
  const observer = createOutbox(clientOn(store));
  const ids = lanes.map((_, index) => `${index}`);
  for (const id of ids) await observer.add('POST', 'payments', { id, body: id, lane: lanes[id] });

  const survivors = faults.map(() => ({})).concat({});
  for (const { steps = Infinity, outlastsKeys = false } of [...lives, ...survivors]) {
    const guard = mortal(steps);
    const reopened = steps === Infinity ? store : open();
    const { claim, update, remove } = reopened.entries;
    const dying = withEntries(reopened, {
      claim: guard(claim),
      update: guard(update),
      remove: guard(remove),
    });
    const onDelivered = guard(({ id }) => handedOver.add(id));
    await createOutbox(clientOn(dying, { fetch: guard(server.fetch) }), { concurrency, onDelivered })
      .flush()
      .catch((error) => expect(error).toBe(DEAD));

    const stored = await observer.list();
    const lost = ids.filter((id) => !handedOver.has(id) && !stored.some((entry) => entry.id === id));
    expect(lost).toEqual([]);
    const denied = stored.filter(
      ({ id, outcome }) => outcome === 'not-applied' && server.applied.includes(id),
    );
    expect(denied).toEqual([]);
    if (stored.length === 0) break;
    await elapse(store, outlastsKeys ? RETENTION : 0);
    if (outlastsKeys) server.keys.clear();
  }

  expect(server.applied).toEqual([...new Set(server.applied)]);
  expect(server.applied).toEqual(expect.arrayContaining([...handedOver]));
  for (const lane of ['a', 'b']) {
    const applied = server.applied.filter((id) => lanes[id] === lane);
    expect(applied).toEqual(ids.filter((id) => lanes[id] === lane).slice(0, applied.length));
  }
  // Only an expired entry is left, and those behind it.
  const left = await observer.list();
  const expired = left.filter(({ reason }) => reason === 'expired');
  const isHeld = (entry) => expired.some(({ id, lane }) => id === entry.id || (lane && lane === entry.lane));
  expect(left.filter((entry) => !isHeld(entry))).toEqual([]);
  if (!lives.some(({ outlastsKeys }) => outlastsKeys)) expect(left).toEqual([]);
}

export function crashContract(backend: Backend) {
  test('a worker that dies between any two steps loses, doubles and reorders nothing', async () => {
    const open = await backend();
    const queue = queueOf(open());
    const property = fc
      .asyncProperty(scenarios, (scenario) => play(open, scenario))
      .afterEach(async () => {
        for (const { id } of await queue.list()) await queue.remove(id);
      });
    await fc.assert(property, { seed: 6, numRuns: 40 });
  });
}
