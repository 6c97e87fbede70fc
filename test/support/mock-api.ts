import { http } from 'msw';
import { setupServer } from 'msw/node';
import { afterAll, afterEach, beforeAll } from 'vitest';

export const BASE_URL = 'https://api.test/v1';

/** Retries with next to no wait. */
export const QUICK = { baseDelay: 1, maxDelay: 2 };

export interface Seen {
  method: string;
  url: URL;
  headers: Headers;
  bytes: Uint8Array;
  text: string;
}

export type Reply = (request: Seen) => Response | Promise<Response>;

/** Runs msw for the test file. A request that nothing answers fails, and never reaches a network. */
export function useMockApi() {
  const server = setupServer();
  beforeAll(() => server.listen({ onUnhandledRequest: 'error' }));
  afterEach(() => server.resetHandlers());
  afterAll(() => server.close());

  /** Answers every request, with each reply in turn and then the last again. Returns what it has seen. */
  function answer(...replies: Reply[]): Seen[] {
    const seen: Seen[] = [];
    server.use(
      http.all('*', async ({ request }) => {
        const bytes = new Uint8Array(await request.arrayBuffer());
        const { method, url, headers } = request;
        const entry = { method, url: new URL(url), headers, bytes, text: new TextDecoder().decode(bytes) };
        return replies[Math.min(seen.push(entry), replies.length) - 1](entry);
      }),
    );
    return seen;
  }
  return { server, answer };
}

/** A reply with a JSON body, or with none. */
export function reply(status: number, body?: unknown, headers: Record<string, string> = {}): Reply {
  return () =>
    body === undefined ? new Response(null, { status, headers }) : Response.json(body, { status, headers });
}

export const networkError: Reply = () => Response.error();
