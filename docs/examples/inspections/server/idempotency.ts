import { createHash } from 'node:crypto';
import type { Context, Handler } from 'hono';
import type { Database } from './database.js';
import { problem, type Reply, toResponse } from './reply.js';
import type { SignedIn } from './sessions.js';

/** The client counts on each record being kept for 30 days. This server never deletes one. */
export interface KeyRecord {
  account: string;
  key: string;
  requestHash: string;
  reply: Reply;
}

export type WriteHandler = (database: Database, context: Context<SignedIn>, body: Buffer) => Reply;

/** Runs a write once for each Idempotency-Key, and replays its response after that. */
export function oncePerKey(database: Database, write: WriteHandler): Handler<SignedIn> {
  return async (context) => {
    const { account } = context.var;
    const key = context.req.header('idempotency-key');
    if (!key) return toResponse(problem(400, 'A write needs an Idempotency-Key'));
    const body = Buffer.from(await context.req.arrayBuffer());
    const requestHash = createHash('sha256').update(context.req.path).update(body).digest('hex');

    // Nothing is awaited from here on, so two requests with one key cannot both run.
    const known = database.tables.keys.find((record) => record.account === account && record.key === key);
    if (known?.requestHash === requestHash) return toResponse(known.reply, { 'idempotent-replayed': 'true' });
    if (known) return toResponse(problem(422, 'This key was used for another request'));

    const reply = structuredClone(write(database, context, body));
    database.tables.keys.push({ account, key, requestHash, reply });
    // One commit holds the write and its key, so a crash cannot separate them.
    database.commit();
    return toResponse(reply);
  };
}
