import {
  afterChange,
  asAdded,
  countsOf,
  earliest,
  isDue,
  passes,
  refuseTransaction,
  seqOf,
} from '../records.js';
import type { EntryStore, Owners } from '../store.js';
import { type Node, Queue, storedOf } from './queue.js';

export function memoryEntries(): EntryStore {
  /** An owner with no entries has no queue. */
  const queues = new Map<string, Queue>();
  let added = 0;

  const ownersUnder = (prefix: string): string[] =>
    [...queues.keys()].filter((owner) => owner.startsWith(prefix));
  const nodesOf = (owners: Owners): Node[] =>
    (typeof owners === 'string' ? [owners] : ownersUnder(owners.prefix)).flatMap((owner) => [
      ...(queues.get(owner)?.nodes.values() ?? []),
    ]);

  /** Runs `work` on an entry if it still has `token`. */
  async function ifHeld(
    owner: string,
    id: string,
    token: string | undefined,
    work: (queue: Queue, node: Node) => void,
  ): Promise<boolean> {
    const queue = queues.get(owner);
    const node = queue?.nodes.get(id);
    if (!queue || !node || (token !== undefined && node.entry.token !== token)) return false;
    work(queue, node);
    return true;
  }

  return {
    async add(owner, pending, transaction) {
      refuseTransaction(transaction);
      const entry = await pending;
      const queue = queues.get(owner) ?? new Queue(owner);
      const holder = queue.nodes.get(entry.id);
      if (holder) return asAdded(storedOf(holder));
      queues.set(owner, queue);
      queue.add(entry, ++added, Date.now());
      return undefined;
    },
    async claim(owner, request) {
      const now = Date.now();
      return { entries: queues.get(owner)?.claim(request, now) ?? [], now };
    },
    dueOwners: async ({ prefix, after, limit, dueBy = Date.now() }) =>
      ownersUnder(prefix)
        .filter((owner) => owner > after && queues.get(owner)?.firstDue(dueBy))
        .sort()
        .slice(0, limit),
    renew: (owner, id, token, leaseMs) =>
      ifHeld(owner, id, token, (queue, node) => queue.change(node, { dueAt: Date.now() + leaseMs })),
    update: (owner, id, token, change) =>
      ifHeld(owner, id, token, (queue, node) => {
        node.body = change.body ?? node.body;
        queue.change(node, afterChange(change, !node.ahead, Date.now()));
      }),
    remove: (owner, id, token) =>
      ifHeld(owner, id, token, (queue, node) => {
        queue.remove(node);
        if (queue.nodes.size === 0) queues.delete(owner);
      }),
    async get(owner, id) {
      const node = queues.get(owner)?.nodes.get(id);
      return node && storedOf(node);
    },
    async list(owners, filter, limit, { reason, after } = {}) {
      const afterSeq = seqOf(after);
      const now = Date.now();
      return nodesOf(owners)
        .filter(({ entry, seq }) => seq > afterSeq && passes(entry, filter, now))
        .filter(({ entry }) => reason === undefined || entry.reason === reason)
        .sort((a, b) => a.seq - b.seq)
        .slice(0, limit)
        .map(({ entry, seq }) => ({ ...entry, cursor: `${seq}` }));
    },
    async count(owners) {
      const entries = nodesOf(owners).map(({ entry }) => entry);
      const now = Date.now();
      const due = entries.filter((entry) => entry.reason === null && isDue(entry, now));
      return {
        ...countsOf(entries.map(({ reason }) => [reason, 1])),
        oldestAddedAt: earliest(entries.map(({ addedAt }) => addedAt)),
        oldestDueAt: earliest(due.map(({ dueAt }) => dueAt)),
      };
    },
    now: async () => Date.now(),
  };
}
