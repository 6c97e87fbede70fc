import { afterAdd, afterClaim, type QueuedEntry, stateOf, summaryOf } from '../records.js';
import type { ClaimRequest, DueEntry, NewEntry, StoredEntry } from '../store.js';
import { Heap } from './heap.js';

interface Node {
  entry: QueuedEntry;
  body: StoredEntry['body'];
  readonly order: number;
  /** Its neighbours in its lane. */
  ahead?: Node | undefined;
  behind?: Node | undefined;
}

/** A due time as it once was. It is stale once the node has another entry. */
interface Due {
  readonly at: number;
  readonly order: number;
  readonly entry: QueuedEntry;
}

/** One owner's outbox entries. */
export class Queue {
  readonly nodes = new Map<string, Node>();
  readonly counts = { pending: 0, parked: 0 };
  readonly #lastInLane = new Map<string | null, Node>();
  readonly #due = new Heap<Due>((a, b) => (a.at - b.at || a.order - b.order) < 0);
  #added = 0;

  add(entry: NewEntry, now: number): void {
    if (this.nodes.has(entry.id)) return;
    const ahead = this.#lastInLane.get(entry.lane);
    const node: Node = { entry: afterAdd(entry, !ahead, now), body: entry.body, order: this.#added++, ahead };
    if (ahead) ahead.behind = node;
    if (entry.lane !== null) this.#lastInLane.set(entry.lane, node);
    this.nodes.set(entry.id, node);
    this.#index(node);
  }

  claim(request: ClaimRequest, now: number): DueEntry[] {
    const taken: [Node, number][] = [];
    while (taken.length < request.limit) {
      const due = this.#due.peek();
      if (!due || due.at > (request.dueBy ?? now)) break;
      this.#due.dropFirst();
      const node = this.nodes.get(due.entry.id);
      if (node?.entry === due.entry) taken.push([node, due.at]);
    }
    const claimed = taken.map(([node, dueAt]) => ({ ...storedOf(node), dueAt }));
    for (const [node] of taken) this.change(node, afterClaim(node.entry, request, now));
    return claimed;
  }

  /** The entry's node, provided that it still has `token`. */
  held(id: string, token: string | undefined): Node | undefined {
    const node = this.nodes.get(id);
    return token === undefined || node?.entry.token === token ? node : undefined;
  }

  change(node: Node, change: Partial<QueuedEntry>): void {
    this.counts[stateOf(node.entry)]--;
    node.entry = { ...node.entry, ...change };
    this.#index(node);
  }

  remove({ entry, ahead, behind }: Node): void {
    this.nodes.delete(entry.id);
    this.counts[stateOf(entry)]--;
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

  #index({ entry, order }: Node): void {
    this.counts[stateOf(entry)]++;
    if (entry.dueAt !== null) this.#due.push({ at: entry.dueAt, order, entry });
  }
}

export function storedOf({ entry, body }: Node): StoredEntry {
  return { ...summaryOf(entry), body: body?.slice() ?? null };
}
