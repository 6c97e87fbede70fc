import { catching, createClient, NetworkError, ProblemError } from 'surefetch';
import { expect, test } from 'vitest';
import { BASE_URL, networkError, reply, useMockApi } from '../support/mock-api.js';

const { answer } = useMockApi();
const api = createClient({ baseUrl: BASE_URL, retry: false });

test('a success gives its data, and no error', async () => {
  answer(reply(200, { id: 1 }));
  expect(await catching(api.get('orders/1'))).toStrictEqual({ data: { id: 1 }, error: undefined });
});

test('a failing answer gives its error, with the status and the body', async () => {
  answer(reply(422, { reason: 'low' }));
  const { data, error } = await catching(api.post('orders'));
  expect(data).toBeUndefined();
  expect(error).toBeInstanceOf(ProblemError);
  expect(error).toMatchObject({ status: 422, body: { reason: 'low' }, outcome: 'not-applied' });
});

test('an error with no answer has no status', async () => {
  answer(networkError);
  const { error } = await catching(api.post('orders'));
  expect(error).toBeInstanceOf(NetworkError);
  expect(error).not.toHaveProperty('status');
});

test('nor has a success that cannot be read', async () => {
  answer(() => new Response('{', { headers: { 'content-type': 'application/json' } }));
  const { error } = await catching(api.get('orders'));
  expect(error.name).toBe('DecodeError');
  expect(error).not.toHaveProperty('status');
});

test('anything but a RequestError is still thrown', async () => {
  const bug = new RangeError('in my code');
  await expect(catching(Promise.reject(bug))).rejects.toBe(bug);
  await expect(catching(api.get('orders', { timeout: -1 }))).rejects.toThrow(TypeError);
});

test('a function is refused, since it would pass for the data', async () => {
  await expect(catching(() => api.get('orders'))).rejects.toThrow("promise must be a call's promise");
});
