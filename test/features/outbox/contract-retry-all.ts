import { expect, test, vi } from 'vitest';
import type { Backend } from '../../stores/backends.js';
import { queueOf } from '../../stores/samples.js';
import { networkError, reply } from '../../support/mock-api.js';
import type { Answer } from './contract.js';
import { outboxOn, PATIENTLY, workerOn } from './setup.js';

const idsOf = async (outbox, state) => (await outbox.list({ state })).map(({ id }) => id);

/** Responds with the status that ends the path. */
const byPath = (request) => reply(Number(request.url.pathname.slice(-3)))(request);

export function retryAllContract(backend: Backend, answer: Answer) {
  test('retryAll retries the parked entries that match its reason and status, and counts them', async () => {
    const { outbox } = outboxOn((await backend())(), { maxAttempts: 1 });
    answer(byPath);
    for (const id of ['a403', 'b422', 'c403', 'd500', 'e404']) await outbox.add('POST', id, { id });
    await outbox.flush();
    await outbox.add('POST', 'pending', { id: 'pending' });

    expect(await outbox.retryAll({ reason: 'exhausted', status: 403 })).toBe(0);
    expect(await outbox.retryAll({ status: 403 })).toBe(2);
    expect(await idsOf(outbox, 'pending')).toEqual(['a403', 'c403', 'pending']);
    expect(await outbox.retryAll({ reason: 'exhausted' })).toBe(1);
    expect(await idsOf(outbox, 'parked')).toEqual(['b422', 'e404']);
    expect(await outbox.retryAll()).toBe(2);
    answer(reply(204));
    expect(await outbox.flush()).toEqual({ delivered: 6, pending: 0, parked: 0 });
  });

  test('retryAll leaves an entry parked if it needs force or cannot be read', async () => {
    const store = (await backend())();
    const { outbox } = outboxOn(store, {}, { idempotency: false });
    answer((request) => (request.url.pathname.endsWith('lost') ? networkError(request) : byPath(request)));
    await queueOf(store).add('damaged');
    for (const id of ['lost', 'a403']) await outbox.add('POST', id, { id });
    expect(await outbox.flush()).toMatchObject({ parked: 3 });

    answer(reply(204));
    await expect(outbox.retryAll({ force: true })).rejects.toThrow('force is not an option');
    expect(await outbox.retryAll()).toBe(1);
    expect(await outbox.flush()).toMatchObject({ delivered: 1 });
    expect(await outbox.list()).toMatchObject([
      { id: 'damaged', reason: 'unreadable' },
      { id: 'lost', reason: 'unconfirmed' },
    ]);
  });

  test('retryAll covers every scope of an outbox for all scopes, or the one that it is called on', async () => {
    const { outbox, delivered } = workerOn((await backend())());
    answer(reply(403));
    for (const scope of 'abc') await outbox.scope(scope).add('POST', 'payments', { id: scope });
    await outbox.flush();

    expect(await outbox.scope('b').retryAll()).toBe(1);
    expect(await idsOf(outbox, 'parked')).toEqual(['a', 'c']);
    answer(reply(204));
    outbox.start();
    expect(await outbox.retryAll({ status: 403 })).toBe(2);
    await vi.waitFor(() => expect(delivered).toHaveLength(3), PATIENTLY);
  });
}
