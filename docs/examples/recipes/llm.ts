import type { Client } from 'surefetch';
import { events } from 'surefetch/streams';

/** The text of a chat completion, as it arrives. The loop ends only if the response is complete. */
export async function* complete(api: Client, request: { model: string; messages: object[] }) {
  const stream = events(api, 'chat/completions', {
    method: 'POST',
    json: { ...request, stream: true },
    until: ({ data }) => data === '[DONE]',
  });
  for await (const { event, data } of stream) {
    if (data === '[DONE]') return;
    // The server has already sent status 200, so it reports a failure as an event.
    if (event === 'error') throw new Error('The model failed.', { cause: data });
    const chunk = JSON.parse(data);
    const error = chunk.object === 'error' ? chunk : chunk.error;
    if (error) throw new Error('The model failed.', { cause: error });
    const text: string | undefined = chunk.choices?.[0]?.delta?.content;
    if (text) yield text;
  }
}
