import ky from 'ky';
import { beforeEach, expect, test, vi } from 'vitest';
import { createClient } from '../../../src/public/index.js';
import { createClient as createNodeClient } from '../../../src/public/node.js';
import { failureOf } from '../../support/failure-of.js';
import { streamOf } from '../../support/fakes.js';
import { BASE_URL, reply, useMockApi } from '../../support/mock-api.js';

vi.mock('ky', async (original) => ({ default: vi.fn((await original()).default) }));

const { answer } = useMockApi();
const api = createClient({ baseUrl: BASE_URL, retry: false });
beforeEach(() => void ky.mockClear());

test('ky gets the whole request, sends it once, and leaves the status to the engine', async () => {
  const seen = answer(reply(503));
  const error = await failureOf(api.put('orders/1', { json: { qty: 2 }, headers: { 'x-shop': 'a' } }));
  expect(error).toMatchObject({ name: 'ProblemError', status: 503 });
  expect(ky).toHaveBeenCalledExactlyOnceWith(
    `${BASE_URL}/orders/1`,
    expect.objectContaining({
      method: 'PUT',
      body: '{"qty":2}',
      headers: expect.objectContaining({ 'x-shop': 'a' }),
    }),
  );
  expect(seen.map(({ text, headers }) => [text, headers.get('x-shop')])).toEqual([['{"qty":2}', 'a']]);
});

test('an abort reaches a fetch that reads only the Request', async () => {
  const controller = new AbortController();
  let received: Request;
  const fetch = (request: Request) => {
    received = request;
    controller.abort();
    return new Promise<Response>(() => {});
  };
  await failureOf(api.get('orders', { fetch, signal: controller.signal }));
  expect(received.signal.aborted).toBe(true);
});

test("a stream body and Node's own paths go around ky", async () => {
  const seen = answer(reply(204));
  await api.post('files', { body: streamOf('abc') });
  await createNodeClient({ baseUrl: BASE_URL }).post('files', { body: 'def' });
  expect(seen.map(({ text }) => text)).toEqual(['abc', 'def']);
  expect(ky).not.toHaveBeenCalled();
});
