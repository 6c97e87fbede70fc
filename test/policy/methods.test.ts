import { isIdempotent, isSafe } from 'surefetch';
import { expect, test } from 'vitest';

test.each([
  ['GET', true, true],
  ['get', true, true],
  ['HEAD', true, true],
  ['OPTIONS', true, true],
  ['TRACE', true, true],
  ['QUERY', true, true],
  ['PUT', false, true],
  ['delete', false, true],
  ['POST', false, false],
  ['PATCH', false, false],
  ['GETALL', false, false],
  ['', false, false],
])('%j: safe is %s and idempotent is %s', (method, safe, idempotent) => {
  expect([isSafe(method), isIdempotent(method)]).toEqual([safe, idempotent]);
});
