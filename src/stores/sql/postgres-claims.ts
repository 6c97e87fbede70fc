import { batched } from '../batch.js';
import type { Claim, ClaimRequest, DueEntry, EntryStore } from '../store.js';
import { claimChanges, claimChoice, dueEntryOf, SUMMARY_COLUMNS } from './entries.js';
import { encodeName, type Row, type Run, sql } from './statement.js';

/** Leases run on the database's clock, so the workers' clocks need not agree. */
export const NOW = sql`floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint`;

/**
 * Follows a table whose first few rows are wanted in the order of an index. A queue's statistics are often from
 * when it was nearly empty, and a planner that expects one row fetches and sorts them all. This adds no row,
 * but the planner takes it for a thousand, and so walks the index.
 */
export const IN_INDEX_ORDER = sql`CROSS JOIN generate_series(1, (SELECT 1))`;

interface OwnerClaim extends ClaimRequest {
  readonly owner: string;
}

interface Found {
  readonly rows: Row[];
  readonly now: number;
}

/** Claims that come together, for whatever owners, are one statement. */
export function batchedClaim(run: Run): EntryStore['claim'] {
  // A statement does not skip the rows that it has locked itself, so it takes each owner once.
  const together = batched((claims: OwnerClaim[]) => take(run, claims), { keyOf: ({ owner }) => owner });
  const look = async (claim: OwnerClaim): Promise<Found> =>
    claim.untried || claim.id !== undefined
      ? ((await take(run, [claim], claim))[0] as Found)
      : together(claim);

  // An arrival that comes due is moved to its place in its lane, and the claim looks again.
  return async (owner, request): Promise<Claim> => {
    const entries: DueEntry[] = [];
    let now: number | undefined;
    for (;;) {
      const found = await look({ ...request, owner, limit: request.limit - entries.length });
      now ??= found.now;
      entries.push(...found.rows.filter((row) => row.place === 'front').map(dueEntryOf));

      const lanes = new Set(found.rows.filter((row) => row.place === 'arriving').map((row) => row.lane));
      if (lanes.size === 0) return { entries, now };
      // A statement each, since one that locked several lanes could deadlock with a batch of deletes.
      await Promise.all([...lanes].map((lane) => run(sql`SELECT surefetch_advance(${owner}, ${lane})`)));
    }
  };
}

/** The outer limit changes no result. It tells the planner how few rows there are to update. */
async function take(run: Run, claims: OwnerClaim[], choice: Partial<ClaimRequest> = {}): Promise<Found[]> {
  const each = (name: keyof OwnerClaim): unknown[] => claims.map((claim) => claim[name] ?? null);
  const rows = await run(sql`
    WITH due AS MATERIALIZED (
      SELECT chosen.*, new_token, lease_ms
      FROM unnest(${each('owner')}::text[], ${each('token')}::text[], ${each('leaseMs')}::bigint[],
        ${each('limit')}::bigint[], ${each('dueBy')}::bigint[]) claims (of_owner, new_token, lease_ms, most, due_by),
      LATERAL (
        SELECT seq, place, ${SUMMARY_COLUMNS}, CASE place WHEN 'front' THEN body END AS body
        FROM surefetch_outbox ${IN_INDEX_ORDER}
        WHERE owner = of_owner AND token <> new_token AND ${claimChoice(choice, sql`coalesce(due_by, ${NOW})`)}
        LIMIT most FOR UPDATE SKIP LOCKED
      ) chosen
      LIMIT ${claims.reduce((sum, { limit }) => sum + limit, 0)}
    ), claimed AS (
      UPDATE surefetch_outbox SET ${claimChanges(sql`new_token`, sql`lease_ms`, NOW)}
      FROM (SELECT id AS due_id, owner AS due_owner, new_token, lease_ms FROM due WHERE place = 'front') fronts
      WHERE id = due_id AND owner = due_owner
    )
    SELECT now, place, ${SUMMARY_COLUMNS}, body
    FROM (SELECT ${NOW} AS now) clock LEFT JOIN due ON true ORDER BY due_at, seq`);

  const rowsByOwner = new Map<unknown, Row[]>(claims.map(({ owner }) => [owner, []]));
  for (const row of rows) rowsByOwner.get(row.owner)?.push(row);
  return [...rowsByOwner.values()].map((own) => ({ rows: own, now: Number(rows[0]?.now) }));
}

interface Held {
  readonly owner: string;
  readonly id: string;
  readonly token: string;
}

/**
 * Deletes entries whose claims still hold, those that come together in one statement. Each is looked up by a
 * subquery, since for a join a planner with stale statistics may read the whole table.
 */
export function batchedRemove(run: Run, removeOne: EntryStore['remove']): (held: Held) => Promise<boolean> {
  const keyOf = (owner: unknown, id: unknown, token: unknown): string => JSON.stringify([owner, id, token]);
  const together = batched(
    async (all: Held[]) => {
      const tokens = all.map(({ token }) => token);
      const rows = await run(sql`
        DELETE FROM surefetch_outbox WHERE token = ANY (${tokens}::text[]) AND ctid = ANY (ARRAY(
          SELECT (SELECT ctid FROM surefetch_outbox WHERE id = of_id AND owner = of_owner AND token = of_token)
          FROM unnest(${all.map(({ owner }) => owner)}::text[], ${all.map(({ id }) => encodeName(id))}::text[],
            ${tokens}::text[]) held (of_owner, of_id, of_token)))
        RETURNING owner, id, token`);
      const removed = new Set(rows.map(({ owner, id, token }) => keyOf(owner, id, token)));
      return all.map(({ owner, id, token }) => removed.delete(keyOf(owner, encodeName(id), token)));
    },
    { restMs: 4 },
  );
  // A renewal that commits during the statement moves the row, so a miss is tried again by its id.
  return async (held) => (await together(held)) || removeOne(held.owner, held.id, held.token);
}
