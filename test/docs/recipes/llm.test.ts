import { createClient } from 'surefetch';
import { expect, test } from 'vitest';
import { complete } from '../../../docs/examples/recipes/llm.js';
import { drain } from '../../features/streams/support.js';
import { BASE_URL, useMockApi } from '../../support/mock-api.js';

const { answer } = useMockApi();

const delta = (content?: string) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`;
const DONE = 'data: [DONE]\n\n';

async function ask(ending: string) {
  const text = delta() + delta('Hel') + delta('lo') + ending;
  const seen = answer(() => new Response(text, { headers: { 'content-type': 'text/event-stream' } }));
  const { items, error } = await drain(
    complete(createClient({ baseUrl: BASE_URL }), { model: 'm', messages: [] }),
  );
  expect(seen.map(({ text }) => JSON.parse(text))).toEqual([{ model: 'm', messages: [], stream: true }]);
  return { items, error };
}

test('gives the text of a whole answer', async () => {
  expect(await ask(`data: {"choices":[],"usage":{}}\n\n${DONE}`)).toEqual({ items: ['Hel', 'lo'] });
});

test.each([
  [
    'an error in the data',
    `data: {"error":{"message":"Overloaded"}}\n\n${DONE}`,
    'cause',
    { message: 'Overloaded' },
  ],
  ['an error object', `data: {"object":"error"}\n\n${DONE}`, 'cause', { object: 'error' }],
  ['an error event', `event: error\ndata: Overloaded\n\n${DONE}`, 'cause', 'Overloaded'],
  ['an end with no [DONE]', '', 'name', 'NetworkError'],
])('throws on %s', async (_, ending, member, value) => {
  const { items, error } = await ask(ending);
  expect([items, error[member]]).toEqual([['Hel', 'lo'], value]);
});
