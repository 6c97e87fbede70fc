import { byCursor, byLink, byOffset, byPage, PaginationError } from 'surefetch';
import { expect } from 'vitest';
import { failureOf } from '../../support/failure-of.js';

/** The message of the `PaginationError` that pagination ends in. */
export async function refusalOf(reading: Promise<unknown>): Promise<string> {
  const error = await failureOf(reading);
  expect(error).toBeInstanceOf(PaginationError);
  return error.message;
}

/** The options that a message says to set, evaluated as if they had been pasted. Of several, the first. */
export function pasted(message: string): object {
  const line = message.match(/Set ((?:style|query): .*?[)}])(?:\. |\.$|,? or |, byPage)/)?.[1];
  expect(line, `a line to paste in: ${message}`).toBeDefined();
  const styles = { byCursor, byLink, byOffset, byPage };
  return new Function(...Object.keys(styles), `return { ${line} }`)(...Object.values(styles));
}
