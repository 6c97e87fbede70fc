import { beforeEach, vi } from 'vitest';
import { SETTINGS } from '../../../src/features/options.js';
import { trafficOf } from '../../../src/features/rate-limits/route.js';
import { quickClient, useFakeClock } from '../../support/fakes.js';

/** A fake clock, and the same jitter in every run. */
export function useSimulation() {
  useFakeClock();
  beforeEach(() => {
    let state = 22;
    const random = vi.spyOn(Math, 'random').mockImplementation(() => {
      state = (state * 48_271) % 0x7fffffff;
      return state / 0x7fffffff;
    });
    return () => random.mockRestore();
  });
}

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

/** Makes the calls at once, and gives each one's error, or `undefined`. */
export const times = (count: number, call) =>
  Promise.all(Array.from({ length: count }, (_, n) => call(n).catch((error) => error)));

export const named = (name: string, options = {}) => ({ headers: { 'x-name': name }, ...options });

/**
 * A client with default waits, for a fake clock. `limit(now, request)` gives the headers of a refusal with
 * `status`, or nothing to answer 200.
 */
export function setUp(limit, { latencyMs = (_name, _refused) => 10, status = 429, options = {} } = {}) {
  const startedAt = Date.now();
  const seen = [];
  let inFlight = 0;
  async function answer({ url, headers: { 'x-name': name } }) {
    const refusal = limit(Date.now(), { url, name });
    seen.push({ at: Date.now() - startedAt, name, refused: !!refusal, inFlight: ++inFlight });
    await pause(latencyMs(name, !!refusal));
    inFlight--;
    const headers = new Headers(refusal);
    return { status: refusal ? status : 200, url: url.href, headers, header: (name) => headers.get(name) };
  }
  const transport = (request) => ({ head: answer(request), read: async () => {}, cancel() {} });
  const api = quickClient({ transport, retry: undefined, ...options });
  const arrivalsOf = (name) => seen.filter((request) => request.name === name).map(({ at }) => at);
  return { api, seen, arrivalsOf };
}

/** What a client still holds, which must be `NOTHING` once its calls have ended. */
export function heldBy(api) {
  const { routes, origins } = trafficOf({ settings: api[SETTINGS] });
  return { routes: routes.size, origins: origins.size, timers: vi.getTimerCount() };
}

export const NOTHING = { routes: 0, origins: 0, timers: 0 };
