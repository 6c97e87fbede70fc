import { Problem } from './problems.js';

/**
 * @typedef {object} Write
 * @property {import('./hooks.js').HookEvent} event
 * @property {string} requestHash
 * @property {number | null} retentionMs Null keeps the record for good.
 * @property {(tx: object) => Promise<import('./problems.js').Answer>} apply
 */

// The primary key is the lock. A rival's insert waits here until the first transaction ends, then either
// finds its record or, after a rollback, claims the key itself.
const CLAIM = `
  insert into idempotency_records as record (tenant, key, request_hash, expires_at)
  values ($1, $2, $3, coalesce(clock_timestamp() + $4::float8 * interval '1 millisecond', 'infinity'))
  on conflict (tenant, key) do update
    set request_hash = excluded.request_hash, expires_at = excluded.expires_at
    where record.expires_at <= clock_timestamp()
  returning key`;

const RECORD = `
  request_hash as "requestHash", response_status as status, response_body as body,
  extract(epoch from expires_at)::float8 * 1000 as "expiresAt"`;
const READ = `select ${RECORD} from idempotency_records where tenant = $1 and key = $2`;
const SAVE = `
  update idempotency_records set response_status = $3, response_body = $4
  where tenant = $1 and key = $2 returning ${RECORD}`;

/** A stored record as the answer to a repeated request. Throws a 422 problem if the payload differs. */
export function replay(record, requestHash) {
  if (record.requestHash !== requestHash) throw new Problem('idempotency-key-reused');
  return { ...record, replayed: true };
}

/**
 * Applies a keyed write at most once, by committing its record in the same transaction as its effect.
 * A write without a key is simply applied.
 */
export function createDatabaseGuard(db, runHook) {
  /** @param {Write} write */
  return async (write) => {
    await runHook('beforeTransaction', write.event);
    const answer = await db.transaction(async (tx) => {
      const pending = await (write.event.key === undefined ? write.apply(tx) : applyOnce(tx, write));
      if (!pending.replayed) await runHook('beforeCommit', write.event);
      return pending;
    });
    if (!answer.replayed) await runHook('afterCommit', write.event);
    return answer;
  };
}

async function applyOnce(tx, { event: { tenant, key }, requestHash, retentionMs, apply }) {
  const claim = await tx.query(CLAIM, [tenant, key, requestHash, retentionMs]);
  if (claim.rows.length === 0) {
    const stored = await tx.query(READ, [tenant, key]);
    return replay(stored.rows[0], requestHash);
  }
  const { status, body } = await apply(tx);
  const saved = await tx.query(SAVE, [tenant, key, status, body]);
  return saved.rows[0];
}
