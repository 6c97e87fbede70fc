import { byLink, createClient } from 'surefetch';

export function issues(token: string, owner: string, repo: string) {
  const api = createClient({
    baseUrl: 'https://api.github.com',
    auth: () => `Bearer ${token}`,
    headers: { accept: 'application/vnd.github+json' },
  });
  const options = { params: { owner, repo }, query: { per_page: 100 }, style: byLink() };
  return api.paginate('repos/{owner}/{repo}/issues', options);
}
