import { refuse } from '../../base/checks.js';
import { ignore } from '../../base/quietly.js';
import type { EntryStore, NewEntry, Store } from '../store.js';
import { ADDED_COLUMNS, addedEntryOf, dueOwnersQuery, match, sqlEntries } from './entries.js';
import { sqlIntents } from './intents.js';
import { batchedClaim, batchedRemove, IN_INDEX_ORDER, NOW } from './postgres-claims.js';
import { type Connection, connect, type PostgresPool } from './postgres-connection.js';
import { isQueryable, runIn } from './postgres-driver.js';
import { explainTooLong, hasCode, untilConfirmed } from './postgres-errors.js';
import { ALL_SCOPES_SCHEMA, INTENTS_SCHEMA, OUTBOX_SCHEMA } from './postgres-schema.js';
import { encodeName, type Row, type Statement, sql } from './statement.js';

export interface PostgresStore extends Store {
  /** Creates the missing tables and indexes now, instead of on their first use. */
  migrate(): Promise<void>;
}

/** While an index waits for an open transaction to end, every other writer of its table waits behind it. */
const BRIEFLY = "SET LOCAL lock_timeout = '200ms';";
const LOCK_TIMEOUT = /^55P03$/;

const guardedPools = new WeakSet<PostgresPool>();

/**
 * A store in PostgreSQL 14 or later, for any number of machines. It creates its tables on first use,
 * unless they are there.
 * @throws TypeError if `pool` is not a `pg` pool.
 */
export function postgresStore(pool: PostgresPool): PostgresStore {
  if (!isQueryable(pool)) refuse('postgresStore needs a pg pool.');
  // With no listener, an idle connection that drops would end the process. The pool replaces it by itself.
  if (!guardedPools.has(pool)) pool.on?.('error', ignore);
  guardedPools.add(pool);

  const intents = connect(pool, 'surefetch_intents', INTENTS_SCHEMA);
  const outbox = connect(pool, 'surefetch_outbox', OUTBOX_SCHEMA);
  const index = connect(pool, 'surefetch_outbox_any_due', BRIEFLY + ALL_SCOPES_SCHEMA);
  const shared = sqlEntries({ read: outbox.run, write: outbox.run }, () => NOW, sql`place = 'waiting'`);
  const add = adderOn(pool, outbox);
  const removeHeld = batchedRemove(outbox.run, shared.remove);
  return {
    intents: sqlIntents({
      read: intents.run,
      write: (statement) => intents.run(statement).catch(explainTooLong('intent')),
    }),
    entries: {
      ...shared,
      add: (...given) => add(...given).catch(explainTooLong('id or lane')),
      claim: batchedClaim(outbox.run),
      remove: (owner, id, token) =>
        token === undefined ? shared.remove(owner, id) : removeHeld({ owner, id, token }),
      async dueOwners(request) {
        await outbox.prepare();
        // The query is right without the index, so that can wait for a time when the table is free.
        await index.prepare().catch((error) => hasCode(error, LOCK_TIMEOUT) || Promise.reject(error));
        return (await outbox.run(dueOwnersQuery(request, NOW, IN_INDEX_ORDER))).map(({ owner }) =>
          String(owner),
        );
      },
    },
    async migrate() {
      for (const part of [intents, outbox, index]) await part.prepare();
    },
  };
}

function adderOn(pool: PostgresPool, { prepare, run, enlist }: Connection): EntryStore['add'] {
  return async (owner, pending, transaction) => {
    if (transaction === undefined) {
      const entry = await pending;
      await prepare();
      const advance = sql`(SELECT surefetch_advance(owner, lane) FROM added WHERE lane IS NOT NULL)`;
      const holder = await untilConfirmed(() =>
        holderOf(entry, () => run(insert(owner, entry, sql`true`, advance))),
      );
      // Advancing has made the front of the lane due at once. If it stays so, the outbox defers it when it is claimed.
      if (!holder && entry.lane !== null && entry.notBefore !== undefined)
        await run(defer(owner, entry)).catch(ignore);
      return holder;
    }
    const inside = transaction === pool ? undefined : runIn(transaction);
    if (!inside) refuse('transaction must be an open transaction of pg, Kysely, Drizzle or postgres.js.');
    const write = await enlist(inside);
    const entry = await pending;
    // Advancing would lock the lane until the application commits. A later claim does it.
    return holderOf(entry, () => write((stillOpen) => insert(owner, entry, stillOpen, sql`NULL`)));
  };
}

function firstDueAt({ notBefore }: NewEntry): Statement {
  return notBefore === undefined ? NOW : sql`greatest(${NOW}, ${Math.ceil(notBefore)})`;
}

function defer(owner: string, entry: NewEntry): Statement {
  return sql`
    UPDATE surefetch_outbox SET due_at = ${firstDueAt(entry)}
    WHERE ${match(owner, entry.id, entry.token)} AND place = 'front'`;
}

/** Returns one row if `condition` holds: whether it added the entry, and the one that had its id before. */
function insert(owner: string, entry: NewEntry, condition: Statement, afterwards: Statement): Statement {
  const { id, lane, token, record, body } = entry;
  return sql`
    WITH added AS (
      INSERT INTO surefetch_outbox (owner, id, lane, place, token, record, body, added_at, due_at)
      SELECT ${owner}, ${encodeName(id)}, ${encodeName(lane)}, ${lane === null ? 'front' : 'arriving'},
        ${token}, ${record}, ${body}, ${NOW}, ${firstDueAt(entry)}
      WHERE ${condition}
      ON CONFLICT (id, owner) DO NOTHING RETURNING owner, lane
    )
    SELECT added, ${afterwards} AS afterwards, ${ADDED_COLUMNS}
    FROM (SELECT count(*) AS added FROM added) result LEFT JOIN surefetch_outbox ON ${match(owner, id)}
    WHERE ${condition}`;
}

async function holderOf(entry: NewEntry, write: () => Promise<Row[]>): Promise<NewEntry | undefined> {
  for (;;) {
    const [row = {}] = await write();
    // Our own token means that an earlier try got through, and its response was lost.
    if (Number(row.added) > 0 || row.token === entry.token) return undefined;
    // A statement cannot see a rival's entry that committed after it began. The next one can.
    if (row.id !== null) return addedEntryOf(row);
  }
}
