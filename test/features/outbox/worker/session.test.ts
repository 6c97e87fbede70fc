import { memoryStore, type Store } from 'surefetch';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { HOUR } from '../../../stores/samples.js';
import { advance, createGate, outboxOn, pretendBrowser, settle, useFakeClock, workerOn } from '../setup.js';

// Who may send. The browser suite plays the same rules in real tabs and a real service worker.

useFakeClock();

const fetch = async () => new Response(null, { status: 204 });
const never = () => new Promise<never>(() => {});
const messagesOf = ({ errors }) => errors.map(({ message }) => message);

const tabOf = (store: Store, scope: string, options = {}, client = {}) =>
  outboxOn(store, options, { fetch, scope, ...client });

/** Starts the scope's outbox, and leaves it signed in with nothing running, as a tab that closes does. */
async function signIn(store: Store, scope: string) {
  const { outbox } = tabOf(store, scope);
  outbox.start();
  await settle();
  await outbox.stop({ signOut: false });
  return outbox;
}

/** The scopes that a service worker for all scopes sends for, when Ann and Bob each have an entry. */
async function sendersOn(store: Store) {
  const { outbox, delivered } = workerOn(store, {}, { fetch });
  for (const scope of ['ann', 'bob']) await outbox.scope(scope).add('POST', 'notes', { id: 'note' });
  await outbox.flush();
  return delivered.map(({ scope }) => scope);
}

/** The store, whose first write of a note waits at the gate. */
function withSlowWrite(store: Store, gate: ReturnType<typeof createGate>): Store {
  const swap = vi
    .fn(store.intents.swap)
    .mockImplementationOnce((...given) => gate.wait().then(() => store.intents.swap(...given)));
  return { ...store, intents: { ...store.intents, swap } };
}

describe('in a browser', () => {
  beforeEach(() => void pretendBrowser());

  test.each([
    ['no credentials', {}],
    ['a CSRF header', { headers: { 'x-csrf-token': 'abc' } }],
    ['auth', { auth: () => 'Bearer whoever-is-signed-in' }],
    ['a key in a header', { headers: { 'x-api-key': 'secret' } }],
  ])('with %s, only the scope that started last sends, and the other is told once', async (_name, client) => {
    const store = memoryStore();
    const [ann, bob] = ['ann', 'bob'].map((scope) => tabOf(store, scope, {}, client));
    for (const scope of ['ann', 'bob']) await signIn(store, scope);
    for (const { outbox } of [ann, bob]) await outbox.add('POST', 'notes');
    for (const _flush of [1, 2]) expect((await ann.outbox.flush({ now: true })).delivered).toBe(0);
    expect(await ann.outbox.list()).toMatchObject([{ attempts: 0, outcome: 'not-applied' }]);
    expect(messagesOf(ann)).toEqual([
      expect.stringContaining('"ann" is held: another scope has called start()'),
    ]);
    expect([(await bob.outbox.flush()).delivered, bob.errors]).toEqual([1, []]);

    ann.outbox.start();
    await settle();
    expect(ann.delivered).toHaveLength(1);
  });

  test('an outbox for all scopes sends only for the one that started last, and tells onError once', async () => {
    const store = memoryStore();
    await signIn(store, 'bob');
    const worker = workerOn(store, {}, { fetch });
    for (const _round of [1, 2]) {
      for (const scope of ['ann', 'bob', 'cy']) await worker.outbox.scope(scope).add('POST', 'notes');
      await worker.outbox.flush();
    }
    expect(worker.delivered).toMatchObject([{ scope: 'bob' }, { scope: 'bob' }]);
    expect(messagesOf(worker)).toEqual([expect.stringContaining('"ann" is held')]);
  });

  test('if no scope has ever started, an outbox for one scope sends, and one for all scopes waits', async () => {
    const store = memoryStore();
    const worker = workerOn(store, {}, { fetch });
    await worker.outbox.scope('ann').add('POST', 'notes');
    worker.outbox.start();
    await advance(5000);
    expect(messagesOf(worker)).toEqual([expect.stringContaining('no scope has called start()')]);
    expect((await tabOf(store, 'ann').outbox.flush()).delivered).toBe(1);
  });

  test.each([
    ['that has started', (outbox) => outbox.start()],
    ['that only flushes', (outbox) => outbox.flush()],
  ])('stop() of an outbox %s holds every other until a later start()', async (_name, use) => {
    const store = memoryStore();
    const [ann, otherTab, bob] = ['ann', 'ann', 'bob'].map((scope) => tabOf(store, scope));
    await use(ann.outbox);
    await ann.outbox.stop();
    expect(await sendersOn(store)).toEqual([]);
    for (const tab of [otherTab, bob]) {
      expect((await tab.outbox.flush()).delivered).toBe(0);
      expect(messagesOf(tab)).toEqual([expect.stringContaining('stop() has signed')]);
    }
    await signIn(store, 'ann');
    expect(await sendersOn(store)).toEqual(['ann']);
  });

  test('an outbox with canSend signs in and out for those that have none', async () => {
    const store = memoryStore();
    const { outbox } = tabOf(store, 'ann', { canSend: () => false });
    outbox.start();
    await settle();
    expect(await sendersOn(store)).toEqual(['ann']);
    await outbox.stop();
    expect(await sendersOn(store)).toEqual([]);
  });

  test('stop() signs out at once, while its own attempt is still in flight', async () => {
    const [store, gate] = [memoryStore(), createGate()];
    const { outbox } = tabOf(store, 'ann', {}, { fetch: gate.before(fetch) });
    await outbox.add('POST', 'slow');
    outbox.start();
    await gate.reached;
    const stopping = outbox.stop();
    await settle();
    expect(await sendersOn(store)).toEqual([]);
    gate.open();
    await stopping;
  });

  test('stop() resolves only once the sign-out is stored, even with an aborted signal', async () => {
    const [store, gate, stopped] = [memoryStore(), createGate(), vi.fn()];
    await signIn(store, 'ann');
    void tabOf(withSlowWrite(store, gate), 'ann').outbox.stop({ signal: AbortSignal.abort() }).then(stopped);
    await advance(5000);
    expect(stopped).not.toHaveBeenCalled();
    gate.open();
    await settle();
    expect(stopped).toHaveBeenCalled();
    expect(await sendersOn(store)).toEqual([]);
  });

  test('stop() rejects if the sign-out cannot be stored, and still stops', async () => {
    const [store, full] = [memoryStore(), new Error('The disk is full.')];
    const { outbox } = tabOf(store, 'ann');
    outbox.start();
    await settle();
    vi.spyOn(store.intents, 'swap').mockRejectedValueOnce(full);
    await expect(outbox.stop()).rejects.toBe(full);
    expect(vi.getTimerCount()).toBe(0);
  });

  test('stop() signs out after the clock has been set back', async () => {
    const store = memoryStore();
    await signIn(store, 'ann');
    // Another tab wrote the note while the clock was ahead.
    const [owner, name] = ['["outbox","session"]', 'last started'];
    const note = await store.intents.get(owner, name);
    await store.intents.swap(owner, name, note, { ...note, createdAt: Date.now() + 1000 * HOUR });
    await tabOf(store, 'ann').outbox.stop();
    expect(await sendersOn(store)).toEqual([]);
  });

  test('stop({ signOut: false }) signs nobody out, and a signOut that is no boolean is refused', async () => {
    const store = memoryStore();
    const outbox = await signIn(store, 'ann');
    await expect(outbox.stop({ signOut: 'no' })).rejects.toThrow('signOut must be a boolean');
    expect(await sendersOn(store)).toEqual(['ann']);
  });

  test.each([
    ['before it', (ann, bob) => [bob.start(), ann.stop()], 'bob'],
    ['after it', (ann, bob) => [ann.stop(), bob.start()], 'bob'],
    ['after it on the same outbox', (ann) => [ann.start(), ann.stop(), ann.start()], 'ann'],
    [
      'after it on a new outbox',
      (ann, _bob, remounted) => [ann.start(), ann.stop(), remounted.start()],
      'ann',
    ],
  ])('stop() does not undo a start() that was called just %s', async (_name, call, sender) => {
    const store = memoryStore();
    await signIn(store, 'ann');
    const outboxes = ['ann', 'bob', 'ann'].map((scope) => tabOf(store, scope).outbox);
    await Promise.all(call(...outboxes));
    for (const outbox of outboxes) await outbox.stop({ signOut: false });
    await settle();
    expect(await sendersOn(store)).toEqual([sender]);
  });

  test.each([
    ['stop', 'ann'],
    ['stop', 'bob'],
    ['start', 'bob'],
  ])(
    "Ann's %s() that is slow to reach the store does not undo a later start() by %s",
    async (method, scope) => {
      const [store, gate] = [memoryStore(), createGate()];
      await signIn(store, 'ann');
      const { outbox } = tabOf(withSlowWrite(store, gate), 'ann');
      void outbox[method]();
      await gate.reached;
      await signIn(store, scope);
      gate.open();
      await settle();
      await outbox.stop({ signOut: false });
      expect(await sendersOn(store)).toEqual([scope]);
    },
  );

  test.each([
    ['nobody has started', async () => {}],
    ['she is signed in', (store) => signIn(store, 'ann')],
    ['she has signed out before', (store) => tabOf(store, 'ann').outbox.stop()],
  ])("Ann's slow start() does not undo her later stop() in another tab, if %s", async (_name, prepare) => {
    const [store, gate] = [memoryStore(), createGate()];
    await prepare(store);
    const { outbox } = tabOf(withSlowWrite(store, gate), 'ann');
    outbox.start();
    await gate.reached;
    await tabOf(store, 'ann').outbox.stop();
    gate.open();
    await settle();
    await outbox.stop({ signOut: false });
    expect(await sendersOn(store)).toEqual([]);
  });

  test('stop() straight after start() signs out, whoever was signed in before', async () => {
    const store = memoryStore();
    await signIn(store, 'bob');
    const { outbox } = tabOf(store, 'ann');
    outbox.start();
    await outbox.stop();
    expect(await sendersOn(store)).toEqual([]);
  });

  test("a stopped outbox's own flush sends, until another scope has started", async () => {
    const store = memoryStore();
    const outbox = await signIn(store, 'ann');
    const addAndFlush = async () => outbox.add('POST', 'notes').then(() => outbox.flush());
    await outbox.stop();
    expect(await addAndFlush()).toMatchObject({ delivered: 1 });
    const bob = await signIn(store, 'bob');
    expect(await addAndFlush()).toMatchObject({ delivered: 0 });
    await bob.stop();
    expect(await addAndFlush()).toMatchObject({ delivered: 0 });
  });

  test.each([{}, { scopes: 'all' }])('canSend replaces the rule (%j)', async (options) => {
    const store = memoryStore();
    await signIn(store, 'bob');
    const ann = tabOf(store, 'ann', { ...options, canSend: () => true });
    await ann.outbox.add('POST', 'notes');
    await ann.outbox.flush();
    expect([ann.delivered[0].scope, ann.errors]).toEqual(['ann', []]);
  });

  test('a check is not believed if another account has signed in meanwhile', async () => {
    const store = memoryStore();
    const lost = vi.fn(() => Promise.reject(new TypeError('fetch failed')));
    async function check() {
      outboxOn(store, {}, { scope: 'bob' }).outbox.start();
      await settle();
      return { outcome: 'not-applied' };
    }
    const { outbox } = outboxOn(
      store,
      {},
      { fetch: lost, idempotency: false, reconcile: { within: 0, check } },
    );
    const id = await outbox.add('POST', 'notes');
    await outbox.flush();
    expect([(await outbox.get(id)).outcome, lost.mock.calls.length]).toEqual(['unknown', 1]);
  });
});

test('on a server, start() and stop() store nothing and hold nobody', async () => {
  const store = memoryStore();
  const swap = vi.spyOn(store.intents, 'swap');
  await (await signIn(store, 'ann')).stop();
  expect(await sendersOn(store)).toEqual(['ann', 'bob']);
  expect(swap).not.toHaveBeenCalled();
});

test.each([
  [null, []],
  [undefined, []],
  [0, []],
  ['ann', [expect.stringContaining('got string')]],
  [1, [expect.stringContaining('got number')]],
])('a canSend that returns %j holds the entries', async (result, messages) => {
  const tab = tabOf(memoryStore(), 'ann', { canSend: async () => result });
  await tab.outbox.add('POST', 'notes');
  for (const _flush of [1, 2]) expect(await tab.outbox.flush()).toMatchObject({ delivered: 0, pending: 1 });
  expect(messagesOf(tab)).toEqual(messages);
});

test.each([
  ['before the claim', 0],
  ['before the attempt', 1],
  ['before a check', 2],
])('stop() leaves no timer behind for a canSend that hangs %s', async (_name, yeses) => {
  const canSend = () => yeses-- > 0 || never();
  const lost = () => Promise.reject(new TypeError('fetch failed'));
  const client = { fetch: lost, idempotency: false, reconcile: { within: 0, check: () => undefined } };
  const { outbox, errors } = tabOf(memoryStore(), 'ann', { canSend }, client);
  await outbox.add('POST', 'notes');
  outbox.start();
  await advance(100);
  await outbox.stop();
  await settle();
  expect({ yeses, timers: vi.getTimerCount(), errors }).toEqual({ yeses: -1, timers: 0, errors: [] });
});
