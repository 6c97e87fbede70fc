import type { Awaitable } from '../../base/types.js';
import { batched } from '../batch.js';
import type { Claim, ClaimRequest, DueEntry, EntryStore } from '../store.js';
import { claimChanges, claimChoice, entryOf, SUMMARY_COLUMNS } from './entries.js';
import { decodeName, encodeName, type Row, type RunStatement, sql } from './statement.js';

/** Leases run on the database's clock, so the workers' clocks need not agree. */
export const NOW = sql`floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint`;

/**
 * Put this after a table to read its first rows in index order. A queue's statistics are often from when it was
 * nearly empty, and a planner that expects one row fetches and sorts all rows. This join adds no row. But
 * the planner counts it as a thousand, and so uses the index.
 */
export const IN_INDEX_ORDER = sql`CROSS JOIN generate_series(1, (SELECT 1))`;

interface OwnerClaim {
  readonly owner: string;
  readonly request: ClaimRequest;
  /** What is left of the request's own limit. */
  readonly limit: number;
}

interface Found {
  readonly rows: Row[];
  readonly now: number;
}

/** Claims that come together, for whatever owners, are one statement. */
export function batchedClaim(run: RunStatement): EntryStore['claim'] {
  // A statement does not skip the rows that it has locked itself, so it takes each owner once.
  const together = batched((claims: OwnerClaim[]) => take(run, claims), { keyOf: ({ owner }) => owner });
  const alone = async (claim: OwnerClaim): Promise<Found> =>
    (await take(run, [claim], claim.request))[0] as Found;

  // An 'arriving' row that comes due is moved to its place in its lane, and the claim looks again.
  return async (owner, request): Promise<Claim> => {
    const look = request.untried || request.id !== undefined ? alone : together;
    const entries: DueEntry[] = [];
    let now: number | undefined;
    for (;;) {
      const found = await look({ owner, request, limit: request.limit - entries.length });
      now ??= found.now;
      const lanes: unknown[] = [];
      for (const row of found.rows) {
        if (row.place === 'front') entries.push(entryOf(row) as DueEntry);
        else if (row.place === 'arriving' && !lanes.includes(row.lane)) lanes.push(row.lane);
      }
      if (lanes.length === 0) return { entries, now };
      // A statement each, since one that locked several lanes could deadlock with a batch of deletes.
      await Promise.all(lanes.map((lane) => run(sql`SELECT surefetch_advance(${owner}, ${lane})`)));
    }
  };
}

/** The outer limit changes no result. It tells the planner how few rows there are to update. */
async function take(
  run: RunStatement,
  claims: OwnerClaim[],
  choice: Partial<ClaimRequest> = {},
): Promise<Found[]> {
  const list = claims.map(({ owner, request, limit }) => ({
    of_owner: owner,
    new_token: request.token,
    lease_ms: request.leaseMs,
    most: limit,
    due_by: request.dueBy,
  }));
  const rows = await run(sql`
    WITH due AS MATERIALIZED (
      SELECT chosen.*, new_token, lease_ms
      FROM json_to_recordset(${JSON.stringify(list)}::json)
        claims (of_owner text, new_token text, lease_ms bigint, most bigint, due_by bigint),
      LATERAL (
        SELECT seq, place, ${SUMMARY_COLUMNS}, CASE place WHEN 'front' THEN body END AS body
        FROM surefetch_outbox ${IN_INDEX_ORDER}
        WHERE owner = of_owner AND token <> new_token AND ${claimChoice(choice, sql`coalesce(due_by, ${NOW})`)}
        LIMIT most FOR UPDATE SKIP LOCKED
      ) chosen
      LIMIT ${claims.reduce((sum, { limit }) => sum + limit, 0)}
    ), claimed AS (
      UPDATE surefetch_outbox SET ${claimChanges(sql`new_token`, sql`lease_ms`, sql`(SELECT ${NOW})`)}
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

const keyOf = ({ owner, id }: Pick<Held, 'owner' | 'id'>): string => `${owner.length} ${owner}${id}`;

/**
 * Deletes entries whose claims still hold, those that come together in one statement. Each is looked up by a
 * subquery, since for a join a planner with stale statistics may read the whole table.
 */
export function batchedRemove(
  run: RunStatement,
  removeOne: EntryStore['remove'],
): (held: Held) => Promise<boolean> {
  async function removeAll(all: Held[]): Promise<Awaitable<boolean>[]> {
    const [owners, tokens] = [all.map(({ owner }) => owner), all.map(({ token }) => token)];
    const ids = all.map(({ id }) => encodeName(id));
    const rows = await run(sql`
      DELETE FROM surefetch_outbox WHERE token = ANY (${tokens}) AND ctid = ANY (ARRAY(
        SELECT (SELECT ctid FROM surefetch_outbox WHERE id = of_id AND owner = of_owner AND token = of_token)
        FROM unnest(${owners}::text[], ${ids}::text[], ${tokens}::text[]) held (of_owner, of_id, of_token)))
      RETURNING owner, id`);
    const removed = new Set(rows.map(({ owner, id }) => keyOf({ owner: `${owner}`, id: decodeName(id) })));
    // A renewal that commits during the statement moves the row, so a miss is tried again by its id.
    return all.map((held) => removed.has(keyOf(held)) || removeOne(held.owner, held.id, held.token));
  }
  // If two calls delete the same entry, only one may be told that it did.
  return batched(removeAll, { keyOf });
}
