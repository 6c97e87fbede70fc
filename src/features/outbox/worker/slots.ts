/** A send that has taken this long is stalled. It then holds up only the scope that it belongs to. */
export const STALLED_MS = 1000;

/** However many are stalled, a worker's sends stay within this, or within twice its slots if that is more. */
const MAX_SENDS = 256;

export interface Send {
  readonly owner: string;
  readonly startedAt: number;
}

export const isStalled = ({ startedAt }: Send, now: number): boolean => now - startedAt >= STALLED_MS;

/** How many slots an owner could use, beside the `held` that it has. */
export type Demand = (owner: string, held: number) => number;

/**
 * Hands out the free slots, and returns how many each owner gets. Each slot goes to the owner
 * that holds fewest, and in a tie to the first in `owners`.
 */
export function shareSlots(
  slots: number,
  sends: Iterable<Send>,
  owners: Iterable<string>,
  demand: Demand,
  now: number,
): Map<string, number> {
  const held = new Map<string, number>();
  const hasStalled = new Set<string>();
  let [total, stalled] = [0, 0];
  for (const send of sends) {
    const { owner } = send;
    held.set(owner, (held.get(owner) ?? 0) + 1);
    total++;
    if (!isStalled(send, now)) continue;
    hasStalled.add(owner);
    stalled++;
  }

  const ceiling = Math.max(MAX_SENDS, 2 * slots);
  const isFull = (): boolean => total - stalled >= slots || total >= ceiling;
  // Half of the room is kept for scopes that have nothing in flight, since any of the others may yet stall.
  const mayExceed = (owner: string, count: number): boolean =>
    count === 0 || (!hasStalled.has(owner) && total < ceiling / 2);

  const shares = new Map<string, number>();
  let waiting = owners;
  for (let level = 0, isWanted = true; isWanted; level++) {
    const stillWaiting: string[] = [];
    for (const owner of waiting) {
      if (isFull()) return shares;
      const [before, share] = [held.get(owner) ?? 0, shares.get(owner) ?? 0];
      if (share >= demand(owner, before) || (total >= slots && !mayExceed(owner, before + share))) continue;
      stillWaiting.push(owner);
      if (before + share > level) continue;
      shares.set(owner, share + 1);
      total++;
    }
    [waiting, isWanted] = [stillWaiting, stillWaiting.length > 0];
  }
  return shares;
}
