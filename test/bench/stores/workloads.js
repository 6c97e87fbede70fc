// What is measured on every store, in Node or in a page. Each takes the stores, as `{ store, size, fill }`
// with the runtime's `createClient`. `fill(table, add)` brings a table to `size` records as fast as that store
// can, given `add(index)`.
import { createOutbox } from '../../../dist/outbox.js';
import { expectEqual, interleave, repeat, time } from '../measure.js';

const json = { amount: 4200, currency: 'EUR', reference: 'invoice 2291' };

export function clientOf({ store, createClient }, baseUrl, options) {
  const idempotency = { retention: 24 * 3600_000 };
  return createClient({ baseUrl, store, scope: 'bench', idempotency, ...options });
}

const microsecondsEach = async (count, work) => (1000 * (await time(() => repeat(count, work)))) / count;

async function measureLookups(subjects, { url, lookups, rounds }) {
  for (const subject of subjects) {
    // One real call shows what a record and its owner look like, and the rest are copies.
    const { intents } = subject.store;
    let owner;
    const swap = (...args) => {
      [owner] = args;
      return intents.swap(...args);
    };
    const watched = { ...subject, store: { ...subject.store, intents: { ...intents, swap } } };
    await clientOf(watched, url).post('orders', { json, intent: 'model' });
    const record = await intents.get(owner, 'model');
    await subject.fill('intents', (index) => {
      const name = `pay:${index}`;
      return intents.swap(owner, name, undefined, { ...record, name });
    });
  }
  let turn = 0;
  async function measure(subject) {
    const { intents } = clientOf(subject, url);
    const lookup = await microsecondsEach(lookups, async () => {
      // A prime stride scatters the names over the whole store.
      const name = `pay:${(turn++ * 7919) % subject.size}`;
      expectEqual('the intent found', (await intents.get(name))?.name, name);
    });
    return { lookup };
  }
  await interleave(subjects, 2, measure);
  return interleave(subjects, rounds, measure);
}

/** Runs an outbox until it has delivered `count`. `atCount` runs at that moment, while it still works. */
export async function deliver(api, count, atCount = () => {}) {
  let delivered = 0;
  /** @type {ReturnType<typeof createOutbox>} */
  let outbox;
  await new Promise((resolve, onError) => {
    outbox = createOutbox(api, { onError, onDelivered: () => ++delivered === count && resolve(atCount()) });
    outbox.start();
  });
  await outbox.stop();
  return delivered;
}

/** Nine entries in ten are in one long lane, and the rest in ten short ones. */
const laneOf = (index) => (index % 10 ? 'long' : `short-${(index / 10) % 10}`);
const addTo = (outbox, lane) => outbox.add('POST', `lanes/${lane}`, { json, lane });

async function measureQueue(subjects, { url, batch, rounds }) {
  for (const subject of subjects) {
    const outbox = createOutbox(clientOf(subject, url));
    await subject.fill('entries', (index) => addTo(outbox, laneOf(index)));
    expectEqual('the count queued', (await outbox.stats()).pending, subject.size);
  }

  /** Adds to both kinds of lane, and then takes out as many, so that the queue keeps its size. */
  async function measure(api) {
    const outbox = createOutbox(api);
    const ids = [];
    const add = await microsecondsEach(2 * batch, async (index) => {
      if (index % 2) ids.push(await addTo(outbox, 'long'));
      else await addTo(outbox, laneOf(index * 5));
    });
    for (const id of ids) await outbox.discard(id);
    let delivered = 0;
    const ms = await time(async () => {
      delivered = await deliver(api, batch);
    });
    return { add, delivery: (1000 * ms) / delivered };
  }

  async function measureShape(headers, parked) {
    const clients = subjects.map((subject) => clientOf(subject, url, { headers }));
    for (const api of clients) {
      // A front that was claimed just as a worker stopped now waits behind all that is due. The next does not.
      const outbox = createOutbox(api);
      await outbox.discard((await outbox.list({ limit: 100 })).find(({ lane }) => lane === 'long').id);
    }
    await interleave(clients, 1, measure);
    for (const api of clients) {
      expectEqual('the count parked', (await createOutbox(api).stats()).parked, parked);
    }
    return interleave(clients, rounds, measure);
  }
  return { moving: await measureShape({}, 0), parked: await measureShape({ 'x-refuse': '/lanes/long' }, 1) };
}

/** The two things that a worker for all scopes asks of the store. Each store has its own count of `scopes`. */
async function measureClaims(subjects, { url, scopes, claims, rounds }) {
  for (const [place, subject] of subjects.entries()) {
    const outbox = createOutbox(clientOf(subject, url), { scopes: 'all' });
    const add = (index) => outbox.scope(`tenant-${index % scopes[place]}`).add('POST', 'orders', { json });
    await subject.fill('entries', add);
  }
  async function measure({ store: { entries } }) {
    let owners;
    const search = await microsecondsEach(claims, async () => {
      owners = await entries.dueOwners({ prefix: '', after: '', limit: 20 });
      expectEqual('the count of scopes found', owners.length, 20);
    });
    const claim = await microsecondsEach(claims, async (index) => {
      // With no lease the entries are due again at once, so the queue keeps its size.
      const request = { token: crypto.randomUUID(), leaseMs: 0, limit: 4 };
      expectEqual('the count claimed', (await entries.claim(owners[index % 20], request)).entries.length, 4);
    });
    return { search, claim };
  }
  await interleave(subjects, 1, measure);
  return interleave(subjects, rounds, measure);
}

/** The server takes 20 ms over each of these. */
export function addSlow(outbox, count) {
  return repeat(count, () => outbox.add('POST', 'orders', { json, query: { delay: 20 } }));
}

function measureConcurrency([subject], { url, perSlot, rounds }) {
  return interleave([1, 8], rounds, async (concurrency) => {
    const outbox = createOutbox(clientOf(subject, url), { concurrency });
    const count = await addSlow(outbox, perSlot * concurrency);
    const ms = await time(async () =>
      expectEqual('the count delivered', (await outbox.flush()).delivered, count),
    );
    return { rate: (1000 * count) / ms };
  });
}

export const WORKLOADS = { measureLookups, measureQueue, measureClaims, measureConcurrency };
