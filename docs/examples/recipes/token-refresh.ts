import { type Auth, createClient } from 'surefetch';

export function oauth(tokenUrl: string, tokens: { access_token: string; refresh_token: string }): Auth {
  // A client of its own: through the API's, the refresh would wait for itself.
  const issuer = createClient();
  return async ({ refresh }) => {
    if (refresh) {
      const form = { grant_type: 'refresh_token', refresh_token: tokens.refresh_token };
      // No signal: the issuer may rotate the refresh token, so its answer must not be dropped.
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
  // The promise is kept, and not the token, so that calls which start together share one request.
  let grant: Promise<{ access_token: string }> | undefined;
  // Each scope asks for a refresh by itself, and they share this token.
  let isAsking = false;
  return async ({ refresh }) => {
    if (!grant || (refresh && !isAsking)) {
      isAsking = true;
      // A spare token does no harm, so this POST may be retried like a read.
      grant = issuer
        .post<{ access_token: string }>(tokenUrl, { form, safe: true })
        .finally(() => (isAsking = false));
      // A failure is not kept: the next call asks again.
      grant.catch(() => (grant = undefined));
    }
    return `Bearer ${(await grant).access_token}`;
  };
}
