import { byCursor, createClient } from 'surefetch';

export function rows(token: string, id: string) {
  const api = createClient({
    baseUrl: 'https://api.notion.com/v1',
    auth: () => `Bearer ${token}`,
    headers: { 'notion-version': '2025-09-03' },
  });
  return api.paginate('data_sources/{id}/query', {
    method: 'POST',
    params: { id },
    json: { page_size: 100 },
    style: byCursor({ param: 'start_cursor', in: 'json' }),
  });
}
