import { type Auth, createClient } from 'surefetch';

export function oauth(tokenUrl: string, tokens: { access_token: string; refresh_token: string }): Auth {
  // Use a separate client. On the API's client, this request would wait for its own refresh.
  const issuer = createClient();
  return async ({ refresh }) => {
    if (refresh) {
      const form = { grant_type: 'refresh_token', refresh_token: tokens.refresh_token };
      // Pass no signal. The response may contain a new refresh token, which must not be lost.
      Object.assign(tokens, await issuer.post<object>(tokenUrl, { form }));
    }
    return `Bearer ${tokens.access_token}`;
  };
}

export function clientCredentials(
  tokenUrl: string,
  client: { client_id: string; client_secret: string },
): Auth {
  const issuer = createClient();
  const form = { grant_type: 'client_credentials', ...client };
  // Cache the promise, not the token, so that simultaneous calls share one request.
  let grant: Promise<{ access_token: string }> | undefined;
  // Several scopes can ask for a refresh at the same time. They all share one token.
  let isAsking = false;
  return async ({ refresh }) => {
    if (!grant || (refresh && !isAsking)) {
      isAsking = true;
      // An extra token does no harm, so this POST is safe to retry.
      grant = issuer
        .post<{ access_token: string }>(tokenUrl, { form, safe: true })
        .finally(() => (isAsking = false));
      // Do not cache a failure, so that the next call tries again.
      grant.catch(() => (grant = undefined));
    }
    return `Bearer ${(await grant).access_token}`;
  };
}
