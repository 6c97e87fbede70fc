import { json } from '@sveltejs/kit';

export function GET({ params, url }) {
  const headers = { etag: '"v1"', link: '</app.css>; rel="preload"' };
  if (params.name === 'me') return json({ name: 'Ada' }, { headers });
  if (params.name !== 'orders') return json({ title: 'No such thing' }, { status: 404, headers });
  const isLast = url.searchParams.has('cursor');
  return json({ data: [isLast ? 2 : 1], next_cursor: isLast ? null : 'c' }, { headers });
}

export async function POST({ request }) {
  return json(await request.json());
}
