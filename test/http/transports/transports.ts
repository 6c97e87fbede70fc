import { type ClientOptions, createClient } from 'surefetch';
import { undiciTransport } from 'surefetch/undici';
import { Agent, type Dispatcher } from 'undici';
import { onTestFinished, vi } from 'vitest';

/** Destroys a dispatcher, and so its sockets, when the test ends. */
export function owned<T extends Dispatcher>(dispatcher: T): T {
  onTestFinished(() => dispatcher.destroy());
  return dispatcher;
}

/** The Agent of the undici inside Node: version 6 on Node 20, and 8 on Debian's Node 24. */
export const NodesAgent: typeof Agent = (
  globalThis[Symbol.for('undici.globalDispatcher.2')] ?? globalThis[Symbol.for('undici.globalDispatcher.1')]
).constructor;

function variant(name: string, optionsFor: (dispatcher?: Dispatcher) => ClientOptions) {
  const connect = (baseUrl: string, options: ClientOptions = {}, dispatcher?: Dispatcher) =>
    createClient({ baseUrl, retry: { baseDelay: 0 }, ...optionsFor(dispatcher) }).extend(options);
  return { name, connect };
}

export const DEFAULT = variant('default', (dispatcher) => ({ dispatcher }));
/** Any option that is meant for `fetch` sends a call through it. */
export const FETCH = variant('fetch', (dispatcher) => ({ dispatcher, credentials: 'same-origin' }));
/** So does a global `fetch` that a tracer or a framework has wrapped, until the test ends. */
export const PATCHED = variant('a patched fetch', (dispatcher) => {
  const original = fetch;
  vi.stubGlobal('fetch', (input, init) => original(input, { ...init }));
  onTestFinished(() => void vi.unstubAllGlobals());
  return { dispatcher };
});
export const UNDICI = variant('undiciTransport', (dispatcher) => ({
  transport: undiciTransport(dispatcher ?? owned(new Agent())),
}));
const NODES_AGENT = variant("undiciTransport on Node's Agent", () => ({
  transport: undiciTransport(owned(new NodesAgent())),
}));

/** Each takes a dispatcher, in the way that its users would give one. */
export const TRANSPORTS = [FETCH, DEFAULT, UNDICI];

/** Those that go straight to a dispatcher. */
export const DIRECT = [DEFAULT, UNDICI, NODES_AGENT];

export const STACKS = [FETCH, ...DIRECT];
