import { expect, test } from 'vitest';
import { slack } from '../../../docs/examples/recipes/slack.js';
import { failureOf } from '../../support/failure-of.js';
import { reply, useMockApi } from '../../support/mock-api.js';

// msw answers every request here, so none reaches Slack.
const { answer } = useMockApi();

test.each([
  ['internal_error', 'unknown'],
  ['fatal_error', 'unknown'],
  ['service_unavailable', 'unknown'],
  ['ratelimited', 'not-applied'],
  ['is_archived', 'not-applied'],
])('a message that fails with %s is %s, and is not sent again', async (error, outcome) => {
  const seen = answer(reply(200, { ok: false, error }));
  expect(await failureOf(slack('t').say('C1', 'Hello'))).toMatchObject({ type: error, outcome });
  expect(seen).toHaveLength(1);
});
