import { byLink, createClient } from 'surefetch';

/** GitHub requires a one-minute wait after a secondary rate limit with no Retry-After. This adds the header. */
async function fetchWithSecondaryWait(request: Request, init: RequestInit): Promise<Response> {
  const response = await fetch(request, init);
  const { status, headers } = response;
  if (headers.has('retry-after') || headers.get('x-ratelimit-remaining') === '0') return response;
  // Only the message distinguishes this 403 from a permission error.
  const isLimit = status === 429 || (status === 403 && /secondary rate/i.test(await response.clone().text()));
  return isLimit
    ? new Response(response.body, { status, headers: [...headers, ['retry-after', '60']] })
    : response;
}

export function issues(token: string, owner: string, repo: string) {
  const api = createClient({
    baseUrl: 'https://api.github.com',
    auth: () => `Bearer ${token}`,
    headers: { accept: 'application/vnd.github+json' },
    fetch: fetchWithSecondaryWait,
    deadline: 300_000, // Time for three such waits.
  });
  const options = { params: { owner, repo }, query: { per_page: 100 }, style: byLink() };
  return api.paginate('repos/{owner}/{repo}/issues', options);
}
