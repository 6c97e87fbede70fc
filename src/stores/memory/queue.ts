import { afterAdd, afterClaim, isDue } from '../records.js';
import type { ClaimRequest, DueEntry, EntrySummary, NewEntry, StoredEntry } from '../store.js';
import { Heap } from './heap.js';

export interface Node {
  entry: EntrySummary;
  body: StoredEntry['body'];
  readonly seq: number;
  /** Its neighbours in its lane. */
  ahead?: Node | undefined;
  behind?: Node | undefined;
}

/** An item in the heap of due times. It is stale once its node's entry has changed. */
interface Due {
  readonly at: number;
  readonly seq: number;
  readonly entry: EntrySummary;
}

/** One owner's outbox entries. */
export class Queue {
  readonly nodes = new Map<string, Node>();
  readonly #lastInLane = new Map<string | null, Node>();
  readonly #due = new Heap<Due>((a, b) => (a.at - b.at || a.seq - b.seq) < 0);

  constructor(private readonly owner: string) {}

  /** `seq` grows with each entry that the store takes. */
  add(entry: NewEntry, seq: number, now: number): void {
    const ahead = this.#lastInLane.get(entry.lane);
    const node: Node = { entry: afterAdd(this.owner, entry, !ahead, now), body: entry.body, seq, ahead };
    if (ahead) ahead.behind = node;
    if (entry.lane !== null) this.#lastInLane.set(entry.lane, node);
    this.nodes.set(entry.id, node);
    this.#index(node);
  }

  claim(request: ClaimRequest, now: number): DueEntry[] {
    const taken = this.#choose(request, request.dueBy ?? now);
    const claimed = taken.map(storedOf) as DueEntry[];
    for (const node of taken) this.change(node, afterClaim(node.entry, request, now));
    return claimed;
  }

  /** The node that has been due longest. */
  firstDue(dueBy: number): Node | undefined {
    for (let due = this.#due.peek(); due && due.at <= dueBy; due = this.#due.peek()) {
      const node = this.nodes.get(due.entry.id);
      if (node?.entry === due.entry) return node;
      this.#due.dropFirst();
    }
    return undefined;
  }

  change(node: Node, change: Partial<EntrySummary>): void {
    node.entry = { ...node.entry, ...change };
    this.#index(node);
  }

  remove({ entry, ahead, behind }: Node): void {
    this.nodes.delete(entry.id);
    if (ahead) ahead.behind = behind;
    if (behind) {
      behind.ahead = ahead;
      if (!ahead) this.change(behind, { dueAt: behind.entry.addedAt });
    } else if (ahead) {
      this.#lastInLane.set(entry.lane, ahead);
    } else {
      this.#lastInLane.delete(entry.lane);
    }
  }

  #choose({ id, untried, oldestFirst, limit }: ClaimRequest, dueBy: number): Node[] {
    // A probe is rare, so it may read every node.
    if (untried || id !== undefined) {
      const isWanted = ({ entry }: Node): boolean =>
        isDue(entry, dueBy) && (untried ? entry.attempts === 0 : entry.id === id);
      const nodes = [...this.nodes.values()].filter(isWanted);
      return (oldestFirst ? nodes : nodes.reverse()).slice(0, limit);
    }
    const taken: Node[] = [];
    for (let node = this.firstDue(dueBy); node && taken.length < limit; node = this.firstDue(dueBy)) {
      taken.push(node);
      this.#due.dropFirst();
    }
    return taken;
  }

  #index({ entry, seq }: Node): void {
    if (entry.dueAt !== null) this.#due.push({ at: entry.dueAt, seq, entry });
  }
}

export function storedOf({ entry, body }: Node): StoredEntry {
  return { ...entry, body: body?.slice() ?? null };
}
