import * as is from '../../base/checks.js';

export const failingStatus: is.Rule = [
  'a status from 400 to 599',
  (value) => typeof value === 'number' && Number.isInteger(value) && value >= 400 && value < 600,
];

/**
 * A resolver that responds with RFC 9457 Problem Details.
 * @throws TypeError that names a bad argument.
 */
export function problem(status: number, members: object = {}): () => Response {
  is.check('status', status, failingStatus);
  is.check('members', members, is.object);
  const headers = { 'content-type': 'application/problem+json' };
  return () => new Response(JSON.stringify({ status, ...members }), { status, headers });
}
