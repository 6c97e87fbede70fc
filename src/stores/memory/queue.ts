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

/** A due time as it once was. It is stale once the node has another entry. */
interface Due {
  readonly at: number;
  readonly seq: number;
  readonly entry: EntrySummary;
}

/** One owner's outbox entries. */
export class Queue {
  readonly nodes = new Map<string, Node>();
  /** How many entries have each `reason`. */
  readonly counts = new Map<string | null, number>();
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

  /** The pending node that has been due longest. A parked one is due only until `onParked` has run. */
  firstPendingDue(dueBy: number): Node | undefined {
    const first = this.firstDue(dueBy);
    return first?.entry.reason ? this.#dueNodes(dueBy).find(({ entry }) => entry.reason === null) : first;
  }

  /** The entry's node, provided that it still has `token`. */
  held(id: string, token: string | undefined): Node | undefined {
    const node = this.nodes.get(id);
    return token === undefined || node?.entry.token === token ? node : undefined;
  }

  change(node: Node, change: Partial<EntrySummary>): void {
    this.#count(node.entry, -1);
    node.entry = { ...node.entry, ...change };
    this.#index(node);
  }

  remove({ entry, ahead, behind }: Node): void {
    this.nodes.delete(entry.id);
    this.#count(entry, -1);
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
    if (id !== undefined) {
      const node = this.nodes.get(id);
      return node && isDue(node.entry, dueBy) ? [node] : [];
    }
    if (untried) {
      const nodes = this.#dueNodes(dueBy).filter(({ entry }) => entry.attempts === 0);
      return (oldestFirst ? nodes : nodes.reverse()).slice(0, limit);
    }
    const taken: Node[] = [];
    for (let node = this.firstDue(dueBy); node && taken.length < limit; node = this.firstDue(dueBy)) {
      taken.push(node);
      this.#due.dropFirst();
    }
    return taken;
  }

  /** Those due longest come first. This reads every node, so it is for the rare cases. */
  #dueNodes(dueBy: number): Node[] {
    const nodes = [...this.nodes.values()].filter(({ entry }) => isDue(entry, dueBy));
    return nodes.sort((a, b) => Number(a.entry.dueAt) - Number(b.entry.dueAt));
  }

  #count({ reason }: EntrySummary, change: number): void {
    this.counts.set(reason, (this.counts.get(reason) ?? 0) + change);
  }

  #index({ entry, seq }: Node): void {
    this.#count(entry, 1);
    if (entry.dueAt !== null) this.#due.push({ at: entry.dueAt, seq, entry });
  }
}

export function storedOf({ entry, body }: Node): StoredEntry {
  return { ...entry, body: body?.slice() ?? null };
}
