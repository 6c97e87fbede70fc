import { byCursor, createClient } from 'surefetch';

export function slack(token: string) {
  const api = createClient({ baseUrl: 'https://slack.com/api', auth: () => `Bearer ${token}` });
  return {
    channels: api.paginate('conversations.list', {
      query: { limit: 200 },
      items: 'channels',
      style: byCursor({ next: 'response_metadata.next_cursor' }),
    }),
    async say(channel: string, text: string) {
      const answer = await api.post<{ ok: boolean; error?: string }>('chat.postMessage', {
        json: { channel, text },
      });
      if (!answer.ok) throw new Error(`Slack answered ${answer.error}.`);
    },
  };
}
