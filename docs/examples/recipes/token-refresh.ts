import { type Auth, createClient } from 'surefetch';

export function oauth(tokenUrl: string, tokens: { access_token: string; refresh_token: string }): Auth {
  // A client of its own: through the API's, the refresh would wait for itself.
  const issuer = createClient();
  return async ({ refresh }) => {
    if (refresh) {
      const body = new URLSearchParams({ grant_type: 'refresh_token', refresh_token: tokens.refresh_token });
      // No signal: the issuer may rotate the refresh token, so its answer must not be dropped.
      Object.assign(tokens, await issuer.post<object>(tokenUrl, { body }));
    }
    return `Bearer ${tokens.access_token}`;
  };
}
