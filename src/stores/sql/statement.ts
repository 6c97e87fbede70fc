import type { Owners } from '../store.js';

/** SQL and its values, kept apart. `parts` are the text between the values. */
export interface Statement {
  readonly parts: readonly string[];
  readonly values: readonly unknown[];
}

export type Row = Record<string, unknown>;

/** Runs one statement in a transaction of its own. */
export type RunStatement = (statement: Statement) => Promise<Row[]>;

/** What the statements that SQLite and Postgres share need of either. */
export interface Database {
  read: RunStatement;
  write: RunStatement;
}

/** Makes each interpolated value a parameter. An interpolated statement is spliced in. */
export function sql(strings: TemplateStringsArray, ...inserts: unknown[]): Statement {
  const parts = [strings[0] ?? ''];
  const values: unknown[] = [];
  inserts.forEach((insert, index) => {
    const inner = isStatement(insert) ? insert : { parts: ['', ''], values: [insert] };
    parts.push(`${parts.pop()}${inner.parts[0]}`, ...inner.parts.slice(1));
    parts.push(`${parts.pop()}${strings[index + 1]}`);
    values.push(...inner.values);
  });
  return { parts, values };
}

function isStatement(value: unknown): value is Statement {
  return typeof value === 'object' && value !== null && 'parts' in value;
}

/** A prefix cannot be a range: most collations do not keep the text that begins with it together. */
export function ownedBy(owners: Owners): Statement {
  if (typeof owners === 'string') return sql`owner = ${owners}`;
  return sql`substr(owner, 1, ${[...owners.prefix].length}) = ${owners.prefix}`;
}

/**
 * A text column cannot hold a NUL or half a surrogate pair, so each becomes U+FDD0 and four hex digits.
 * Any other text stands for itself, so that a row which somebody has edited can still be read and matched.
 */
export function encodeName(name: string | null): string | null {
  const escapeUnit = (unit: string): string => `\ufdd0${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return name?.replace(/[\0\p{Cs}\ufdd0]/gu, escapeUnit) ?? null;
}

export function decodeName(column: unknown): string {
  return `${column}`.replace(/\ufdd0([\da-f]{4})/g, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
}

export function endedTooSoon(): never {
  throw new Error(
    'The entry was not added, as its transaction is not open. Await add between BEGIN and COMMIT.',
  );
}
