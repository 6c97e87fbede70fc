import { expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { networkError, reply, useMockApi } from '../../support/mock-api.js';
import { connect, created, keysOf, STORAGES } from './fixtures.js';

const { answer } = useMockApi();

test.each(STORAGES)('after a restart on %s, the same form is the same intent', async (_, storage) => {
  const seen = answer(networkError, created);
  const open = storage();
  const pay = (options) => connect({ store: open() }).post('payments', { ...options, intent: 'pay' });
  await failureOf(pay({ form: { to: 'Zoë Lee', metadata: { order: 7 } }, retry: false }));
  await pay({ form: { to: 'Zoë Lee', metadata: { order: 7 } } });
  // So is the form as it is written by hand, so a program can change from one to the other.
  await pay({ body: new URLSearchParams({ to: 'Zoë Lee', 'metadata[order]': '7' }) });
  const changed = await failureOf(pay({ form: { to: 'Zoë Lee', metadata: { order: 8 } } }));
  expect(keysOf(seen)).toEqual(Array(3).fill(keysOf(seen)[0]));
  expect(changed.reason).toBe('conflict');
});

test('a form is no part of the request that reserves its id', async () => {
  const seen = answer(reply(201, {}, { location: '/v1/slots/1' }), created);
  await connect({ idempotency: { reserve: 'slots' } }).post('payments', { form: { amount: 5 } });
  expect(seen.map(({ text }) => text)).toEqual(['', 'amount=5']);
});
