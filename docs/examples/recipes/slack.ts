import { byCursor, createClient, defineProblem } from 'surefetch';

export const ChannelNotFound = defineProblem('channel_not_found');

export function slack(token: string) {
  const api = createClient({
    baseUrl: 'https://slack.com/api',
    auth: () => `Bearer ${token}`,
    isRefusal: ({ ok }: { ok?: boolean }) => ok === false,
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
