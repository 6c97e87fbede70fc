import { membersOf } from '../../base/json.js';

export const hasCode = (error: unknown, code: RegExp): boolean => code.test(`${membersOf(error).code}`);

/** An index row holds 2,704 bytes, once compressed. */
const PAST_A_LIMIT = /^54000$/;
/** Other limits have the same code, and messages are translated. */
const INDEXING = /^(_bt_|index_form_tuple)/;

/** Rethrows an insert's error. It becomes a TypeError if the names are too long for an index. */
export function explainTooLong(names: string): (cause: unknown) => never {
  return (cause) => {
    if (!hasCode(cause, PAST_A_LIMIT) || !INDEXING.test(`${membersOf(cause).routine}`)) throw cause;
    throw new TypeError(
      `${names} is too long for PostgreSQL. Keep it, the scope and the base URL under 2,600 bytes together.`,
      { cause },
    );
  };
}

const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** A serialisation failure and a deadlock. Either was rolled back whole, while a rival got through. */
const LOST_RACE = /^(40001|40P01)$/;
const MAX_RACES = 50;

export async function retryingRaces<T>(work: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work();
    } catch (error) {
      if (tries >= MAX_RACES || !hasCode(error, LOST_RACE)) throw error;
      await pause(Math.random() * tries * 5);
    }
  }
}

/** The codes with which a server or a pooler ends a connection, perhaps after the commit. */
const CONNECTION_ENDED = /^(08...|57P0[12])$/;
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN)$/;
/** What pg's pool says when it has no free connection. */
const NO_CONNECTION = /trying to connect|after calling end/;
const MAX_LOST_RESPONSES = 5;

function mayHaveCommitted(error: unknown): boolean {
  const { severity, message } = membersOf(error);
  if (severity) return hasCode(error, CONNECTION_ENDED);
  return !hasCode(error, NEVER_CONNECTED) && !NO_CONNECTION.test(`${message}`);
}

/** Repeats a write that is safe to repeat until the database has confirmed its result. */
export async function untilConfirmed<T>(write: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await write();
    } catch (cause) {
      if (tries === 1 && !mayHaveCommitted(cause)) throw cause;
      if (tries >= MAX_LOST_RESPONSES) {
        const error = new Error('The connection to PostgreSQL was lost before it responded.', { cause });
        throw Object.assign(error, { outcome: 'unknown' });
      }
      await pause(25 * 2 ** tries);
    }
  }
}
