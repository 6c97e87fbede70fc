import { hash } from '../../base/hash.js';
import type { Block } from './event-parser.js';

/** A `'conflict'` shows that the server has generated a different response. */
type Admission = 'new' | 'repeat' | 'conflict';

/** What a stream has yielded. A later connection is checked against it. */
export interface EventLog {
  /** What to send as Last-Event-ID. Empty if there is none. */
  readonly lastId: string;
  /** No event has been yielded. */
  readonly isEmpty: boolean;
  /** The connection has begun to repeat earlier events, and must not end before it has repeated them all. */
  readonly isBehind: boolean;
  reconnected(): void;
  admit(block: Block): Admission;
}

/** How many events a log can recognise. */
const REMEMBERED = 2 ** 16;

/**
 * A feed, in which any event may come next. One is a repeat only if an earlier connection had the same id,
 * name and data. With no id, a repeat cannot be told from the same thing happening twice.
 */
export class ReadLog implements EventLog {
  readonly isBehind = false;
  isEmpty = true;
  /** A ring of the latest fingerprints. */
  readonly #latest: number[] = [];
  #count = 0;
  /** The first is never forgotten, since many servers begin each connection with it. */
  #first: number | undefined;
  #earlier: Set<number | undefined> | undefined;

  constructor(public lastId: string) {}

  reconnected(): void {
    this.#earlier = new Set<number | undefined>(this.#latest).add(this.#first);
  }

  admit(block: Block): Admission {
    this.isEmpty &&= block.data === undefined;
    if (block.id === undefined) return 'new';
    // A repeat moves it back too: a server whose ids have started again would skip events after a later one.
    this.lastId = block.id;
    const print = fingerprint(block);
    if (this.#earlier?.has(print)) return 'repeat';
    this.#first ??= print;
    this.#latest[this.#count++ % REMEMBERED] = print;
    return 'new';
  }
}

/**
 * The one response to a write. A later connection must repeat all of it, or continue from the last id.
 * In that case it may repeat the events with no id that came after that.
 */
export class WriteLog implements EventLog {
  readonly #all = new EventRun();
  #sinceId = new EventRun();
  /** The connection on which each id came, by its hash. A response that is generated again reuses the first ids. */
  readonly #ids = new Map<number, number>();
  #connection = 0;
  /** The connection has yet to show where it begins, is repeating a run, is past that, or has had new events. */
  #phase: 'opening' | Repeat | 'caught-up' | 'new' = 'new';

  constructor(public lastId: string) {}

  get isEmpty(): boolean {
    return this.#all.count === 0;
  }

  get isBehind(): boolean {
    return typeof this.#phase === 'object';
  }

  reconnected(): void {
    this.#connection++;
    this.#phase = 'opening';
  }

  admit(block: Block): Admission {
    if (this.#phase === 'opening') {
      // A server may confirm the id that it was sent, which does not show what follows.
      if (block.data === undefined && block.id === this.lastId) return 'repeat';
      const expected = this.#runBegunBy(block);
      this.#phase = expected?.count ? { expected, got: new EventRun() } : 'caught-up';
    }
    return typeof this.#phase === 'object' ? this.#admitRepeat(block, this.#phase) : this.#admitNew(block);
  }

  /** What a connection that begins with this block has to repeat. */
  #runBegunBy(block: Block): EventRun | undefined {
    if (fingerprint(block) === this.#all.firstPrints[0]) return this.#all;
    if (block.id === undefined) return this.#sinceId;
    return this.#cameEarlier(block.id) ? this.#all : undefined;
  }

  #admitRepeat(block: Block, { expected, got }: Repeat): Admission {
    if (block.data === undefined) return 'repeat';
    got.add(block);
    const at = got.count - 1;
    if (got.firstPrints[at] !== expected.firstPrints[at]) return 'conflict';
    if (got.count < expected.count) return 'repeat';
    this.#phase = 'caught-up';
    // Events may share an id, so more may follow under the last one.
    if (block.id !== undefined) this.#ids.set(hash(block.id), this.#connection);
    return got.digest === expected.digest ? 'repeat' : 'conflict';
  }

  #admitNew(block: Block): Admission {
    if (block.id !== undefined && this.#cameEarlier(block.id)) {
      // The checkpoints after the last event of a run come again with it.
      return block.data === undefined && this.#phase === 'caught-up' ? 'repeat' : 'conflict';
    }
    this.#phase = 'new';
    if (block.id === undefined) this.#sinceId.add(block);
    else this.#moveTo(block.id);
    if (block.data !== undefined) this.#all.add(block);
    return 'new';
  }

  #cameEarlier(id: string): boolean {
    return (this.#ids.get(hash(id)) ?? this.#connection) < this.#connection;
  }

  #moveTo(id: string): void {
    this.lastId = id;
    this.#sinceId = new EventRun();
    if (this.#ids.size < REMEMBERED) this.#ids.set(hash(id), this.#connection);
  }
}

interface Repeat {
  readonly expected: EventRun;
  readonly got: EventRun;
}

/** Events in order. The first of them can be compared one by one, and all of them by their digest. */
class EventRun {
  readonly firstPrints: number[] = [];
  count = 0;
  digest = 0;

  add(block: Block): void {
    const print = fingerprint(block);
    if (this.count++ < REMEMBERED) this.firstPrints.push(print);
    this.digest = hash(`${this.digest}`, `${print}`);
  }
}

function fingerprint({ id = '', event, data }: Block): number {
  return data === undefined ? hash(id) : hash(id, event, data);
}
