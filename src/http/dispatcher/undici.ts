// What we use of undici, which is never imported: Node has a copy inside, and users may bring another.
import { refuse } from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import type { TransportRequest } from '../transport.js';

/** A dispatcher of undici 6, 7 or 8, such as an `Agent`, a `ProxyAgent` or a `MockAgent`. */
export interface Dispatcher {
  /** Its parameters differ from version to version. */
  dispatch(options: never, handler: never): unknown;
}

/** Every version of undici sets this one, and whatever is there takes the callbacks of undici 6. */
const GLOBAL_1 = Symbol.for('undici.globalDispatcher.1');
/** undici 8 keeps its dispatcher here, and puts an adapter for it under the older name. */
const GLOBAL_2 = Symbol.for('undici.globalDispatcher.2');

const globals = globalThis as { [GLOBAL_1]?: Dispatcher; [GLOBAL_2]?: Dispatcher };

/**
 * The dispatcher that Node's `fetch` would use.
 * @throws TypeError if the `dispatcher` option is not one.
 */
export function dispatcherFor({ init }: TransportRequest): Dispatcher | undefined {
  const { dispatcher } = init as { dispatcher?: unknown };
  return dispatcher ? checkDispatcher(dispatcher) : globalDispatcher();
}

export function checkDispatcher(value: unknown): Dispatcher {
  if (typeof membersOf(value).dispatch !== 'function') refuse('dispatcher must be an undici Dispatcher.');
  return value as Dispatcher;
}

/** The one that was set last, by any copy of undici. There is none in other runtimes, or in Jest's sandbox. */
function globalDispatcher(): Dispatcher | undefined {
  // Node loads its undici, and so sets the first dispatcher, when one of its classes is first used. A bundler
  // would drop a bare mention of the class.
  if (!globals[GLOBAL_1]) new Headers();
  const dispatcher = globals[GLOBAL_1];
  return dispatcher?.constructor?.name === 'Dispatcher1Wrapper' ? globals[GLOBAL_2] : dispatcher;
}

/** A dispatcher does not expose its version, so this is known only of the global one. */
export function takesOldCallbacks(dispatcher: Dispatcher): boolean {
  return dispatcher === globals[GLOBAL_1];
}

export function isMock(dispatcher: Dispatcher): boolean {
  return 'isMockActive' in dispatcher && dispatcher.isMockActive === true;
}

let nodesFetch: unknown;

/**
 * A mock may have been put in place before this module was loaded, so Node's own is known by its source.
 * The source of a wrapper, a proxy, a bound copy or another runtime's `fetch` does not name that module.
 */
export function isNodesFetch(candidate: unknown): boolean {
  if (candidate === nodesFetch) return candidate !== undefined;
  // Seen from a sandbox such as Jest's, it is no `Function`, and its global dispatcher is out of reach.
  if (!(candidate instanceof Function)) return false;
  if (!Function.prototype.toString.call(candidate).includes('internal/deps/undici/undici')) return false;
  nodesFetch = candidate;
  return true;
}
