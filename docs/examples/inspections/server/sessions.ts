// Cookie sessions. The demo accounts have no passwords: a real server checks one in `PUT /api/session`.
import { randomUUID } from 'node:crypto';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { DEMO_ACCOUNTS } from '../lib/demo.js';
import type { Database } from './database.js';
import { problem, toResponse } from './reply.js';

const COOKIE = 'inspections-session';
const COOKIE_LIFETIME_SECONDS = 30 * 24 * 3600;

export type SignedIn = { Variables: { account: string } };

export function signedInAccount({ tables }: Database, context: Context): string | undefined {
  return tables.sessions.find(({ token }) => token === getCookie(context, COOKIE))?.account;
}

export function endSession({ tables, commit }: Database, context: Context): void {
  tables.sessions = tables.sessions.filter(({ token }) => token !== getCookie(context, COOKIE));
  commit();
}

/** Lets a request through only if its cookie belongs to the account that the client meant. */
export function requireAccount(database: Database): MiddlewareHandler<SignedIn> {
  return async (context, next) => {
    const account = signedInAccount(database, context);
    if (!account || account !== context.req.header('x-account')) {
      return toResponse(problem(401, 'This account is not signed in'));
    }
    context.set('account', account);
    return next();
  };
}

export function sessionRoutes(database: Database) {
  return new Hono()
    .get('/', (context) => {
      context.header('cache-control', 'no-store');
      return context.json({ account: signedInAccount(database, context) ?? null });
    })
    .put('/', async (context) => {
      const { account } = await context.req.json();
      if (!DEMO_ACCOUNTS.includes(account)) return toResponse(problem(403, 'There is no such account'));
      endSession(database, context);
      const token = randomUUID();
      database.tables.sessions.push({ token, account });
      database.commit();
      setCookie(context, COOKIE, token, { httpOnly: true, sameSite: 'Lax', maxAge: COOKIE_LIFETIME_SECONDS });
      return context.json({ account });
    })
    .delete('/', (context) => {
      endSession(database, context);
      return context.body(null, 204);
    });
}
