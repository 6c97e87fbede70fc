import { randomUUID } from 'node:crypto';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { LATEST_PROTOCOL_VERSION, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { byCursor, createClient } from 'surefetch';
import { expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { serve } from '../../support/socket-server.js';

const TOOLS = ['a', 'b', 'c', 'd', 'e'].map((name) => ({ name, inputSchema: { type: 'object' } }));
/** A cursor is opaque, and may be empty. */
const CURSORS = [undefined, '', 'last'];

const LIST_TOOLS = {
  method: 'POST',
  headers: { accept: 'application/json, text/event-stream' },
  json: { jsonrpc: '2.0', id: 1, method: 'tools/list' },
  // The answer is JSON, or the last event of a stream.
  parseJson: (text) => JSON.parse(text.match(/(?<=^data:)[^\r\n]+/gm)?.at(-1) ?? text),
  items: 'result.tools',
  style: byCursor({
    in: 'json',
    param: 'params.cursor',
    next: 'result.nextCursor',
    more: ({ result }) => typeof result.nextCursor === 'string',
  }),
};

async function connect(options) {
  const server = new Server({ name: 'tools', version: '1' }, { capabilities: { tools: {}, logging: {} } });
  server.setRequestHandler(ListToolsRequestSchema, async ({ params }, { sendNotification }) => {
    await sendNotification({ method: 'notifications/message', params: { level: 'info', data: 'Listing' } });
    const page = CURSORS.indexOf(params?.cursor);
    return { tools: TOOLS.slice(page * 2, page * 2 + 2), nextCursor: CURSORS[page + 1] };
  });
  const transport = new StreamableHTTPServerTransport(options);
  await server.connect(transport);
  return transport;
}

async function startStateless(options = {}) {
  const { url } = await serve(async (request, response) =>
    (await connect(options)).handleRequest(request, response),
  );
  return createClient({ baseUrl: url });
}

test.each([
  ['an event stream', {}],
  ['JSON', { enableJsonResponse: true }],
])('the tools are walked where the server answers with %s', async (_name, options) => {
  const api = await startStateless(options);
  expect(await api.paginate('mcp', LIST_TOOLS).toArray()).toEqual(TOOLS);
});

test("a session's tools are walked with its header", async () => {
  const transport = await connect({ sessionIdGenerator: randomUUID });
  const { url } = await serve((request, response) => transport.handleRequest(request, response));
  const api = createClient({ baseUrl: url, headers: LIST_TOOLS.headers });
  const params = {
    protocolVersion: LATEST_PROTOCOL_VERSION,
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  };
  await api.post('mcp', { json: { jsonrpc: '2.0', id: 0, method: 'initialize', params }, as: 'text' });
  const session = api.extend({ headers: { 'mcp-session-id': transport.sessionId } });
  expect(await session.paginate('mcp', LIST_TOOLS).toArray()).toEqual(TOOLS);
});

test('without the Accept header, the detail says what is missing', async () => {
  const api = await startStateless();
  const error = await failureOf(api.paginate('mcp', { ...LIST_TOOLS, headers: {} }).toArray());
  expect(error).toMatchObject({ status: 406, detail: expect.stringContaining('text/event-stream') });
});
