import { refuse } from '../../base/checks.js';
import { membersOf } from '../../base/json.js';
import type { Claim, ClaimRequest, DueEntry, NewEntry, Store } from '../store.js';
import { claimChanges, dueEntryOf, SUMMARY_COLUMNS, sqlEntries } from './entries.js';
import { sqlIntents } from './intents.js';
import { connect, type PostgresPool, type PostgresQueryable } from './postgres-connection.js';
import { INTENTS_SCHEMA, OUTBOX_SCHEMA } from './postgres-schema.js';
import { encodeName, type Run, type Statement, sql } from './statement.js';

/** Leases run on the database's clock, so the workers' clocks need not agree. */
const NOW = sql`floor(extract(epoch FROM statement_timestamp()) * 1000)::bigint`;

/**
 * A store in PostgreSQL 14 or later, for any number of machines. It makes its tables on first use,
 * unless they are there.
 * @throws TypeError if `pool` is not a `pg` pool.
 */
export function postgresStore(pool: PostgresPool): Store {
  if (!isQueryable(pool)) refuse('postgresStore needs a pg pool.');
  const onIntents = connect(pool, 'surefetch_intents', INTENTS_SCHEMA).run;
  const { run, enlist } = connect(pool, 'surefetch_outbox', OUTBOX_SCHEMA);
  return {
    intents: sqlIntents({ read: onIntents, write: onIntents }),
    entries: {
      ...sqlEntries({ read: run, write: run }, () => NOW),
      async add(owner, entry, transaction) {
        if (transaction === undefined) {
          await run(sql`
            WITH added AS (${insert(owner, await entry)} RETURNING owner, lane)
            SELECT surefetch_advance(owner, lane) FROM added WHERE lane IS NOT NULL`);
        } else if (isQueryable(transaction) && transaction !== pool) {
          // Advancing would lock the lane until the application commits. A later claim does it.
          await enlist(transaction, async (stillOpen) => insert(owner, await entry, stillOpen));
        } else {
          refuse('transaction must be the pg client on which you ran BEGIN.');
        }
      },
      claim: (owner, request) => claim(run, owner, request),
    },
  };
}

function isQueryable(value: unknown): value is PostgresQueryable {
  return typeof membersOf(value).query === 'function';
}

function insert(
  owner: string,
  { id, lane, token, record, body }: NewEntry,
  condition = sql`true`,
): Statement {
  return sql`
    INSERT INTO surefetch_outbox (owner, id, lane, place, token, record, body, added_at, due_at)
    SELECT ${owner}, ${encodeName(id)}, ${encodeName(lane)}, ${lane === null ? 'front' : 'arriving'},
      ${token}, ${record}, ${body}, ${NOW}, ${NOW}
    WHERE ${condition}
    ON CONFLICT (id, owner) DO NOTHING`;
}

/** An arrival that comes due is moved to its place in its lane, and the claim looks again. */
async function claim(run: Run, owner: string, request: ClaimRequest): Promise<Claim> {
  const entries: DueEntry[] = [];
  let now: number | undefined;
  for (;;) {
    const rows = await run(sql`
      WITH due AS MATERIALIZED (
        SELECT seq, place, due_at, ${SUMMARY_COLUMNS}, CASE place WHEN 'front' THEN body END AS body
        FROM surefetch_outbox
        WHERE owner = ${owner} AND due_at <= ${request.dueBy ?? NOW} AND token <> ${request.token}
        ORDER BY due_at, seq LIMIT ${request.limit - entries.length} FOR UPDATE SKIP LOCKED
      ), claimed AS (
        UPDATE surefetch_outbox SET ${claimChanges(request, NOW)}
        WHERE id = ANY (ARRAY(SELECT id FROM due WHERE place = 'front')) AND owner = ${owner}
      )
      SELECT clock.now, due.* FROM (SELECT ${NOW} AS now) clock LEFT JOIN due ON true ORDER BY due_at, seq`);
    now ??= Number(rows[0]?.now);
    entries.push(...rows.filter((row) => row.place === 'front').map(dueEntryOf));

    const lanes = new Set(rows.filter((row) => row.place === 'arriving').map((row) => row.lane));
    if (lanes.size === 0) return { entries, now };
    for (const lane of lanes) await run(sql`SELECT surefetch_advance(${owner}, ${lane})`);
  }
}
