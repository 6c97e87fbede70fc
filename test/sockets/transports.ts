import { type ClientOptions, createClient } from 'surefetch';
import { undiciTransport } from 'surefetch/undici';
import { Agent, type Dispatcher } from 'undici';
import { onTestFinished } from 'vitest';

/** Destroys a dispatcher, and so its sockets, when the test ends. */
export function owned<T extends Dispatcher>(dispatcher: T): T {
  onTestFinished(() => dispatcher.destroy());
  return dispatcher;
}

function variant(name: string, optionsFor: (dispatcher?: Dispatcher) => ClientOptions) {
  const connect = (baseUrl: string, options: ClientOptions = {}, dispatcher?: Dispatcher) =>
    createClient({ baseUrl, retry: { baseDelay: 0 }, ...optionsFor(dispatcher) }).extend(options);
  return { name, connect };
}

/** Each takes a dispatcher, in the way that its users would give one. */
export const TRANSPORTS = [
  variant('fetch', (dispatcher) => ({ dispatcher }) as ClientOptions),
  variant('undici', (dispatcher) => ({ transport: undiciTransport(dispatcher) })),
];

/** The global dispatcher is the older undici inside Node, so the installed one gets a run as well. */
export const STACKS = [
  ...TRANSPORTS,
  variant('undici with its own Agent', (dispatcher) => ({
    transport: undiciTransport(dispatcher ?? owned(new Agent())),
  })),
];
