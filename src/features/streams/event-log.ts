import type { ServerSentEvent } from './event-parser.js';

/** How much is kept of the events since the last id. Past it they are only counted. */
const MAX_KEPT_CHARS = 2 ** 18;

/**
 * Where a stream of events has got to. A server that goes on from the last id sends the events after it
 * again, even those with no id of their own, and one that replays its answer sends them all. Neither may
 * reach the caller twice.
 */
export class EventLog {
  /** What to send as Last-Event-ID. Empty if there is none. */
  lastId: string;
  /** The server started again, and sent other events than before. */
  diverged = false;

  #first: ServerSentEvent | undefined;
  #count = 0;
  #sinceId: ServerSentEvent[] = [];
  #countSinceId = 0;
  #keptChars = 0;
  /** Set for as long as a new connection has brought only what was seen before. */
  #repeat: { count: number; fromStart: boolean; lastId?: string | undefined } | undefined;

  constructor(lastId: string) {
    this.lastId = lastId;
  }

  /** The connection began at the first event again, and has not caught up. */
  get isBehind(): boolean {
    return !!this.#repeat?.fromStart;
  }

  reconnected(replayed: boolean): void {
    this.#repeat = this.#count > 0 ? { count: 0, fromStart: replayed } : undefined;
  }

  /** Records the events that are new, and gives them. */
  admit(events: ServerSentEvent[]): ServerSentEvent[] {
    const fresh = this.#repeat ? events.filter((event) => !this.#isRepeat(event)) : events;
    if (this.diverged) return [];
    for (const event of fresh) this.#record(event);
    return fresh;
  }

  #isRepeat(event: ServerSentEvent): boolean {
    const repeat = this.#repeat;
    if (!repeat) return false;
    const index = repeat.count++;
    if (index === 0) repeat.fromStart ||= !!event.id && isSame(event, this.#first);
    if (repeat.fromStart) {
      repeat.lastId = event.id ?? repeat.lastId;
      if (repeat.count < this.#count) return true;
      this.diverged = (repeat.lastId ?? this.lastId) !== this.lastId;
      this.#repeat = undefined;
      return true;
    }
    const before = this.#sinceId[index];
    if (before ? isSame(event, before) : event.id === undefined && index < this.#countSinceId) return true;
    this.#repeat = undefined;
    // What the server did not send again, it will not send next time either.
    this.#sinceId.length = Math.min(index, this.#sinceId.length);
    this.#countSinceId = index;
    this.#keptChars = index > this.#sinceId.length ? Infinity : 0;
    return false;
  }

  #record(event: ServerSentEvent): void {
    // Copies are kept, since the caller may change an event.
    if (this.#count++ === 0) this.#first = { ...event };
    if (event.id !== undefined) {
      this.lastId = event.id;
      if (this.#countSinceId > 0) this.#sinceId = [];
      this.#countSinceId = this.#keptChars = 0;
      return;
    }
    this.#countSinceId++;
    if (!this.lastId || this.#keptChars > MAX_KEPT_CHARS) return;
    this.#sinceId.push({ ...event });
    this.#keptChars += event.event.length + event.data.length;
  }
}

function isSame(a: ServerSentEvent, b: ServerSentEvent | undefined): boolean {
  return a.id === b?.id && a.event === b?.event && a.data === b.data;
}
