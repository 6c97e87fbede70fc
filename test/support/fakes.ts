import { createClient } from 'surefetch';
import { afterEach, beforeEach, vi } from 'vitest';
import { BASE_URL, QUICK, type Reply, type Seen } from '../support/mock-api.js';

/** A client of the mock API that hardly waits between attempts. */
export function quickClient(options = {}) {
  return createClient({ baseUrl: BASE_URL, retry: QUICK, ...options });
}

/**
 * Like `answer`, as a `fetch` option, for what msw cannot do: errors with a code, answers that only a
 * browser gives, and running on a fake clock. A reply that throws makes `fetch` reject.
 */
export function fakeFetch(...replies: Reply[]) {
  const seen: (Seen & { request: Request })[] = [];
  async function fetch(request: Request) {
    const { method, url, headers } = request;
    const entry = { method, url: new URL(url), headers, request, text: '' };
    const reply = replies[Math.min(seen.push(entry), replies.length) - 1];
    if (request.body) entry.text = await request.text();
    return reply(entry);
  }
  return { fetch, seen };
}

/** Fails as Node's `fetch` does, around a socket's error. */
export function socketError(code: string): Reply {
  return () => {
    throw new TypeError('fetch failed', { cause: Object.assign(new Error(code), { code }) });
  };
}

export const stall: Reply = () => new Promise(() => {});

export function typed(type: string, text: string, status = 200): Reply {
  return () => new Response(text, { status, headers: { 'content-type': type } });
}

export const htmlPage = (status = 200) => typed('text/html', '<!doctype html><h1>Sign in</h1>', status);

/** A body that starts, and then breaks or stalls. */
export function partBody(status: number, then: 'breaks' | 'stalls', start = '{"id":'): Reply {
  return () => {
    const body = new ReadableStream({
      start: (controller) => controller.enqueue(new TextEncoder().encode(start)),
      pull: (controller) => (then === 'breaks' ? controller.error(new TypeError('terminated')) : undefined),
    });
    return new Response(body, { status });
  };
}

export function streamOf(text: string) {
  return new Blob([text]).stream();
}

/** A promise that the test settles by hand. */
export function deferred() {
  const handle = {};
  handle.promise = new Promise((resolve, reject) => Object.assign(handle, { resolve, reject }));
  return handle;
}

export function useFakeClock() {
  beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date', 'performance'] }));
  afterEach(() => void vi.useRealTimers());
}

/** Runs the fake clock until the call ends, and gives its value or its error, and the time that it took. */
export async function runOut(call: Promise<unknown>) {
  const startedAt = Date.now();
  const ended = call.catch((error) => error).then((result) => ({ result, tookMs: Date.now() - startedAt }));
  await vi.runAllTimersAsync();
  return ended;
}
