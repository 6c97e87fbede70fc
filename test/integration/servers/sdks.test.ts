import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { Octokit } from '@octokit/core';
import axios from 'axios';
import OpenAI from 'openai';
import createOpenApiClient from 'openapi-fetch';
import Stripe from 'stripe';
import { createClient } from 'surefetch';
import { outcomeOf, toFetch } from 'surefetch/fetch';
import { describe, expect, test } from 'vitest';
import { type Fault, findByReference, startLedger } from '../../features/fetch/ledger.js';
import { failureOf } from '../../support/failure-of.js';
import { QUICK } from '../../support/mock-api.js';
import { serve } from '../../support/socket-server.js';

// Every SDK keeps its default retries, and is pointed at a loopback server.

type Fetch = typeof fetch;
const REFERENCE = 'order-17';

const octokitAt = (baseUrl: string, fetch: Fetch) => new Octokit({ baseUrl, request: { fetch } });
const openAiAt = (baseURL: string, fetch: Fetch, timeout?: number) =>
  new OpenAI({ baseURL, apiKey: 'test', fetch, timeout });
const axiosAt = (baseURL: string, fetch: Fetch, timeout?: number) =>
  axios.create({ baseURL, adapter: 'fetch', env: { fetch }, timeout });

function stripeAt(url: string, fetch: Fetch, timeout?: number) {
  const { hostname: host, port } = new URL(url);
  const httpClient = Stripe.createFetchHttpClient(fetch);
  return new Stripe('sk_test_1', { host, port, protocol: 'http', telemetry: false, httpClient, timeout });
}

const signalOf = (timeout?: number) => (timeout ? AbortSignal.timeout(timeout) : undefined);

/** Each makes one write, and resolves to the record that the server returned. */
const WRITES: Record<string, (url: string, fetch: Fetch, timeout?: number) => Promise<unknown>> = {
  async '@octokit/core'(url, fetch, timeout) {
    const issue = { owner: 'o', repo: 'r', title: REFERENCE, request: { signal: signalOf(timeout) } };
    return (await octokitAt(url, fetch).request('POST /repos/{owner}/{repo}/issues', issue)).data;
  },
  stripe: (url, fetch, timeout) => stripeAt(url, fetch, timeout).customers.create({ name: REFERENCE }),
  openai: (url, fetch, timeout) => openAiAt(url, fetch, timeout).vectorStores.create({ name: REFERENCE }),
  async 'openapi-fetch'(baseUrl, fetch, timeout) {
    const client = createOpenApiClient({ baseUrl, fetch });
    const result = await client.POST('/orders', { body: { REFERENCE }, signal: signalOf(timeout) });
    if (result.error) throw result;
    return result.data;
  },
  axios: async (url, fetch, timeout) =>
    (await axiosAt(url, fetch, timeout).post('/orders', { REFERENCE })).data,
};

const fetchFor = (baseUrl: string, options?: object) =>
  toFetch(createClient({ baseUrl, retry: QUICK, ...options }));
const timeoutFor = (fault: Fault) => (fault.startsWith('stall') ? 500 : undefined);

describe.each(Object.entries(WRITES))('%s', (name, write) => {
  test.for([
    ['lose-request', 0],
    ['lose-response', 1],
    ['502', 1],
    ['stall', 1],
  ] as const)("without keys, '%s' is not resent, and the error says 'unknown'", async ([fault, count]) => {
    const { url, received, applied } = await startLedger({ faults: [fault] });
    const error = await failureOf(write(url, fetchFor(url, { idempotency: false }), timeoutFor(fault)));

    expect(outcomeOf(error)).toBe('unknown');
    expect(received).toHaveLength(1);
    expect(applied).toHaveLength(count);
  });

  test.for(['lose-request', 'lose-response', '502'] as const)(
    "with keys, '%s' is retried, and the write is applied once",
    async (fault) => {
      const { url, received, applied } = await startLedger({ faults: [fault], honoursKeys: true });
      expect(await write(url, fetchFor(url, { idempotency: true }))).toMatchObject({ id: 'w1' });
      expect(received).toHaveLength(2);
      expect(applied).toHaveLength(1);
    },
  );

  test("with keys, the SDK's timeout does not double the write", async () => {
    const { url, applied } = await startLedger({ faults: ['stall'], honoursKeys: true });
    const result = await write(url, fetchFor(url, { idempotency: true }), 500).catch(outcomeOf);

    // Only Stripe's retry brings the same key.
    expect(result).toEqual(name === 'stripe' ? expect.objectContaining({ id: 'w1' }) : 'unknown');
    expect(applied).toHaveLength(1);
  });

  test.for(['lose-request', 'lose-response', '502'] as const)(
    "with reconcile, '%s' ends with the write applied exactly once",
    async (fault) => {
      const { url, applied } = await startLedger({ faults: [fault] });
      const fetch = fetchFor(url, { idempotency: false, reconcile: findByReference(url, REFERENCE) });
      expect(await write(url, fetch)).toMatchObject({ id: 'w1' });
      expect(applied).toHaveLength(1);
    },
  );

  test("a rejection keeps the server's message, and says 'not-applied'", async () => {
    const { url } = await startLedger({ faults: ['422'] });
    const error = await failureOf(write(url, fetchFor(url, { idempotency: false })));

    expect(outcomeOf(error)).toBe('not-applied');
    expect(JSON.stringify(error.response?.data ?? error.error ?? error.message)).toContain('No');
  });

  test("after the body of a success breaks, the app's own repeat is not sent", async () => {
    const { url, applied } = await startLedger({ faults: ['break-body'] });
    const fetch = fetchFor(url, { idempotency: false });

    // Octokit ignores a body that breaks, and returns empty data.
    expect(await write(url, fetch).catch(outcomeOf)).toBe(name === '@octokit/core' ? '' : 'applied');
    expect(await write(url, fetch).catch(outcomeOf)).toBe('applied');
    expect(applied).toHaveLength(1);
  });
});

test('with the global fetch, OpenAI doubles a write whose response was lost', async () => {
  const { url, applied } = await startLedger({ faults: ['lose-response'] });
  await WRITES.openai(url, fetch);
  expect(applied).toHaveLength(2);
});

test("a DELETE that OpenAI retries after its timeout stays 'unknown' if the retry is rejected", async () => {
  const { url, received } = await startLedger({ faults: ['stall', '422'] });
  const error = await failureOf(openAiAt(url, fetchFor(url), 500).files.delete('file-1'));
  expect([error.status, outcomeOf(error), received.length]).toEqual([422, 'unknown', 2]);
});

describe("Stripe's own keys", () => {
  test("a rejection is 'unknown', and does not hold back the next request", async () => {
    const { url, applied } = await startLedger({ faults: ['422'], honoursKeys: true });
    const fetch = fetchFor(url);
    expect(await WRITES.stripe(url, fetch).catch(outcomeOf)).toBe('unknown');
    expect(await WRITES.stripe(url, fetch)).toMatchObject({ id: 'w1' });
    expect(applied).toHaveLength(1);
  });

  test("with the guide's options, a rejection is 'not-applied', and a key of your own is kept", async () => {
    const { url, received } = await startLedger({ faults: ['422'], honoursKeys: true });
    const api = createClient({ baseUrl: url, idempotency: { format: 'bare' } });
    const fetch = toFetch(api, ({ headers }) => {
      const isAutomatic = headers.get('idempotency-key')?.startsWith('stripe-node-retry-');
      return isAutomatic ? { headers: { 'idempotency-key': undefined } } : undefined;
    });

    expect(await WRITES.stripe(url, fetch).catch(outcomeOf)).toBe('not-applied');
    await stripeAt(url, fetch).customers.create({}, { idempotencyKey: 'mine' });
    const keys = received.map(({ headers }) => headers['idempotency-key']);
    expect(keys).toEqual([expect.stringMatching(/^[\da-f-]{36}$/), 'mine']);
  });
});

describe('a streamed completion', () => {
  /** Reads the first chunk while the server holds back the rest. */
  async function startCompletion() {
    const delta = (content: string) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`;
    let response: ServerResponse;
    const { url } = await serve((_, opened) => {
      response = opened.writeHead(200, { 'content-type': 'text/event-stream' });
      response.write(delta('Hel'));
    });
    const openAi = openAiAt(url, fetchFor(url));
    const stream = await openAi.chat.completions.create({ model: 'm', messages: [], stream: true });
    const chunks = stream[Symbol.asyncIterator]();
    const next = async () => (await chunks.next()).value?.choices[0].delta.content;
    expect(await next()).toBe('Hel');
    return { stream, response, delta, next };
  }

  test('arrives chunk by chunk', async () => {
    const { response, delta, next } = await startCompletion();
    response.write(delta('lo'));
    expect(await next()).toBe('lo');
    response.end('data: [DONE]\n\n');
    expect(await next()).toBeUndefined();
  });

  test('frees its connection on an abort', async () => {
    const { stream, response, next } = await startCompletion();
    const closed = once(response.socket, 'close');
    const reading = next();
    stream.controller.abort();
    expect(await reading).toBeUndefined();
    await closed;
  });

  test("fails as 'applied' if its connection drops", async () => {
    const { response, next } = await startCompletion();
    response.destroy();
    expect(await next().catch(outcomeOf)).toBe('applied');
  });
});

describe('a file upload', () => {
  const bytes = randomBytes(3_000_000);
  const file = new File([bytes], 'data.bin');
  function form() {
    const fields = new FormData();
    fields.set('file', file);
    return fields;
  }

  const UPLOADS: Record<string, (url: string, fetch: Fetch) => Promise<unknown>> = {
    '@octokit/core': (url, fetch) => octokitAt(url, fetch).request('POST /assets', { data: form() }),
    stripe: (url, fetch) =>
      stripeAt(url, fetch).files.create({
        purpose: 'dispute_evidence',
        file: { data: bytes, name: 'data.bin' },
      }),
    openai: (url, fetch) => openAiAt(url, fetch).files.create({ purpose: 'batch', file }),
    'openapi-fetch': (baseUrl, fetch) =>
      createOpenApiClient({ baseUrl, fetch }).POST('/files', { body: form() }),
    axios: (url, fetch) => axiosAt(url, fetch).post('/files', form()),
  };

  test.for(Object.keys(UPLOADS))('by %s arrives whole, and is not repeated once in doubt', async (name) => {
    const { url, received } = await startLedger({ faults: ['lose-response'] });
    const fetch = fetchFor(url, { idempotency: false });

    // Each encodes the form again, with another boundary.
    expect(await UPLOADS[name](url, fetch).catch(outcomeOf)).toBe('unknown');
    expect(await UPLOADS[name](url, fetch).catch(outcomeOf)).toBe('unknown');
    expect(received).toHaveLength(1);
    const [{ body, headers }] = received;
    const parsed = await new Response(body, {
      headers: { 'content-type': headers['content-type'] },
    }).formData();
    expect(bytes.equals(Buffer.from(await parsed.get('file').arrayBuffer()))).toBe(true);
  });
});
