import type { IntentRecord, IntentStore } from '../store.js';
import {
  type Database,
  decodeName,
  encodeName,
  ownedBy,
  type Row,
  type Statement,
  sql,
} from './statement.js';

/** The intents table, in SQL that SQLite and Postgres both speak. */
export function sqlIntents({ read, write }: Database): IntentStore {
  const get: IntentStore['get'] = async (owner, name) => {
    const [row] = await read(
      sql`SELECT * FROM surefetch_intents WHERE owner = ${owner} AND name = ${encodeName(name)}`,
    );
    return row && recordOf(row);
  };
  return {
    get,
    async swap(owner, name, expected, next) {
      if (!expected && !next) return !(await get(owner, name));
      const rows = await write(sql`${swapStatement(owner, name, expected, next)} RETURNING 1`);
      return rows.length > 0;
    },
    async list(owners) {
      const rows = await read(sql`SELECT * FROM surefetch_intents WHERE ${ownedBy(owners)}`);
      return rows.map(recordOf);
    },
    async prune(owners, createdBy, version) {
      const rows = await write(sql`
        DELETE FROM surefetch_intents
        WHERE ${ownedBy(owners)} AND (state = 'done' OR uses = 0)
          AND created_at <= ${createdBy} AND version <= ${version}
        RETURNING 1`);
      return rows.length;
    },
  };
}

function swapStatement(owner: string, name: string, expected?: IntentRecord, next?: IntentRecord): Statement {
  const unchanged =
    expected &&
    sql`owner = ${owner} AND name = ${encodeName(name)} AND version = ${expected.version}
      AND key = ${expected.key} AND state = ${expected.state} AND uses = ${expected.uses}`;
  if (!next) return sql`DELETE FROM surefetch_intents WHERE ${unchanged}`;

  const columns = sql`version, key, fingerprint, state, uses, created_at`;
  const values = sql`${next.version}, ${next.key}, ${next.fingerprint}, ${next.state}, ${next.uses}, ${next.createdAt}`;
  if (unchanged) return sql`UPDATE surefetch_intents SET (${columns}) = (${values}) WHERE ${unchanged}`;
  return sql`
    INSERT INTO surefetch_intents (owner, name, ${columns}) VALUES (${owner}, ${encodeName(name)}, ${values})
    ON CONFLICT DO NOTHING`;
}

/** Drivers return a 64-bit integer as a number, a BigInt or a string. */
function recordOf(row: Row): IntentRecord {
  return {
    version: Number(row.version),
    name: decodeName(row.name),
    key: String(row.key),
    fingerprint: String(row.fingerprint),
    state: row.state === 'done' ? 'done' : 'pending',
    uses: Number(row.uses),
    createdAt: Number(row.created_at),
  };
}
