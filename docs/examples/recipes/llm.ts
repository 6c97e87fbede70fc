import type { Client } from 'surefetch';
import { events } from 'surefetch/streams';

/** The text of a chat completion, as it is made. The loop ends only if the answer is whole. */
export async function* complete(api: Client, request: { model: string; messages: object[] }) {
  const stream = events(api, 'chat/completions', {
    method: 'POST',
    json: { ...request, stream: true },
    until: ({ data }) => data === '[DONE]',
  });
  for await (const { event, data } of stream) {
    if (data === '[DONE]') return;
    // The 200 has been sent by now, so a failure can only come as an event.
    if (event === 'error') throw new Error('The model failed.', { cause: data });
    const chunk = JSON.parse(data);
    if (chunk.error) throw new Error('The model failed.', { cause: chunk.error });
    const text: string | undefined = chunk.choices?.[0]?.delta?.content;
    if (text) yield text;
  }
}
