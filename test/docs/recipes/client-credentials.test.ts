import { createClient } from 'surefetch';
import { expect, test } from 'vitest';
import { clientCredentials } from '../../../docs/examples/recipes/token-refresh.js';
import { failureOf } from '../../support/failure-of.js';
import { BASE_URL, reply, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();

/** An API that takes only the last token that its issuer gave. */
function connect() {
  const issuer = { grants: [] as string[], valid: '', refuses: false };
  answer((request) => {
    const { url, text, headers } = request;
    if (url.pathname !== '/token') {
      return reply(headers.get('authorization') === `Bearer ${issuer.valid}` ? 200 : 401, 'ok')(request);
    }
    if (issuer.refuses) return reply(400, { error: 'invalid_client' })(request);
    issuer.valid = `t${issuer.grants.push(text)}`;
    return Response.json({ access_token: issuer.valid });
  });
  const auth = clientCredentials('https://api.test/token', { client_id: 'shop', client_secret: 'a&b' });
  const api = createClient({ baseUrl: BASE_URL, auth });
  return {
    issuer,
    auth,
    callAtOnce: (length: number) => Promise.all(Array.from({ length }, () => api.get('a'))),
  };
}

test('100 cold calls share one token request, and one more once the token has expired', async () => {
  const { issuer, callAtOnce } = connect();
  expect(await callAtOnce(100)).toEqual(Array(100).fill('ok'));
  expect(issuer.grants).toEqual(['grant_type=client_credentials&client_id=shop&client_secret=a%26b']);
  issuer.valid = 'expired';
  await callAtOnce(20);
  expect(issuer.grants).toHaveLength(2);
});

test('a token request that failed is made again by the next call', async () => {
  const { issuer, callAtOnce } = connect();
  issuer.refuses = true;
  expect((await failureOf(callAtOnce(1))).cause).toMatchObject({ status: 400 });
  issuer.refuses = false;
  expect(await callAtOnce(1)).toEqual(['ok']);
});

test('scopes that ask for a refresh together share one token request', async () => {
  const { issuer, auth, callAtOnce } = connect();
  await callAtOnce(1);
  const tokens = await Promise.all(['ann', 'bob'].map((scope) => auth({ scope, refresh: true })));
  expect([tokens, issuer.grants.length]).toEqual([['Bearer t2', 'Bearer t2'], 2]);
});
