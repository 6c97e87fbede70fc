// What we use of undici, which is never imported: Node has a copy inside, and users may bring another.

/** A dispatcher of undici 6, 7 or 8, such as an `Agent`, a `ProxyAgent` or a `MockAgent`. */
export interface Dispatcher {
  /** Its parameters differ from version to version. */
  dispatch(options: never, handler: never): unknown;
}

/** Names and values in turn. The values of a repeated header may come as one array. */
export type RawHeaders = (Buffer | string | (Buffer | string)[])[];

/** What undici 7 and 8 hand to each callback of a handler. */
export interface Controller {
  abort(reason: Error): void;
  pause(): void;
  resume(): void;
}

/** Every version of undici sets this one, and whatever is there takes the callbacks of undici 6. */
const GLOBAL_1 = Symbol.for('undici.globalDispatcher.1');
/** undici 8 keeps its dispatcher here, and puts an adapter for it under the older name. */
const GLOBAL_2 = Symbol.for('undici.globalDispatcher.2');

const globals = globalThis as { [GLOBAL_1]?: Dispatcher; [GLOBAL_2]?: Dispatcher };

/** The one that was set last, by any copy of undici. There is none in other runtimes, or in Jest's sandbox. */
export function globalDispatcher(): Dispatcher | undefined {
  // Node loads its undici, and so sets the first dispatcher, when one of its classes is first named.
  if (!globals[GLOBAL_1]) void globalThis.Headers;
  const dispatcher = globals[GLOBAL_1];
  return dispatcher?.constructor?.name === 'Dispatcher1Wrapper' ? globals[GLOBAL_2] : dispatcher;
}

/** A dispatcher does not tell its version, so of any other we cannot know. */
export function takesOldCallbacks(dispatcher: Dispatcher): boolean {
  return dispatcher === globals[GLOBAL_1];
}

export function isMock(dispatcher: Dispatcher): boolean {
  return 'isMockActive' in dispatcher && dispatcher.isMockActive === true;
}
