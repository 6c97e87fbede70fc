import { byCursor, createClient, defineProblem } from 'surefetch';

export const ChannelNotFound = defineProblem('channel_not_found');

// Slack returns errors with status 200. Its docs say that after the first two, the write may have happened.
const STATUSES = new Map([
  ['internal_error', 500],
  ['fatal_error', 500],
  ['service_unavailable', 503],
  ['ratelimited', 429],
  ['rate_limited', 429],
]);

export function slack(token: string) {
  const api = createClient({
    baseUrl: 'https://slack.com/api',
    auth: () => `Bearer ${token}`,
    isRefusal: ({ ok, error = '' }: { ok?: boolean; error?: string }) =>
      ok === false && (STATUSES.get(error) ?? true),
    toProblem: ({ error }: { error?: string }) => ({ type: error }),
  });
  return {
    say: (channel: string, text: string) => api.post('chat.postMessage', { json: { channel, text } }),
    channels: api.paginate('conversations.list', {
      query: { limit: 200 },
      items: 'channels',
      style: byCursor({ next: 'response_metadata.next_cursor' }),
    }),
  };
}
