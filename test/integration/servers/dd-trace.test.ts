import { execFile } from 'node:child_process';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { answer, cut } from '../../http/transports/servers.js';
import { serve } from '../../support/socket-server.js';
import { HAS_UNDICI_8 } from './undici.js';

const PROGRAM = fileURLToPath(new URL('traced.js', import.meta.url));

const CUT_ANSWERS = {
  '/cut-gzip': answer(200, { 'content-encoding': 'gzip' }, gzipSync('text '.repeat(1000)).subarray(0, -12)),
  '/cut-chunks': cut(200, { connection: 'close' }, 'part'),
};

/** Answers with the size of the body, and notes each request's trace. */
async function serveApi() {
  const traceIds: Record<string, unknown> = {};
  const { url } = await serve(async (request, response) => {
    traceIds[request.url] = request.headers['x-datadog-trace-id'];
    const { length } = await buffer(request);
    (CUT_ANSWERS[request.url] ?? answer(200, {}, `${length}`))(response);
  });
  return { url, traceIds };
}

/** Takes the tracer's reports. They are MessagePack, in which text stands as it is. */
async function serveAgent() {
  const reports: Buffer[] = [];
  const { url } = await serve(async (request, response) => {
    const body = await buffer(request);
    if (request.url.endsWith('/traces')) reports.push(body);
    response.end('{}');
  });
  return { url, reported: () => Buffer.concat(reports).toString('latin1') };
}

test('under dd-trace, each call is traced once and works as on the default path', async () => {
  const [api, agent] = [await serveApi(), await serveAgent()];
  const env = {
    DD_TRACE_AGENT_URL: agent.url,
    DD_INSTRUMENTATION_TELEMETRY_ENABLED: 'false',
    DD_REMOTE_CONFIGURATION_ENABLED: 'false',
    DD_CRASHTRACKING_ENABLED: 'false',
    DD_TRACE_STARTUP_LOGS: 'false',
  };
  const args = [PROGRAM, api.url, HAS_UNDICI_8 ? 'undici8' : 'undici'];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env });

  const steps = [0, 65_536, 131_072, 196_608, 200_000];
  expect(JSON.parse(stdout)).toEqual({
    upload: { received: 200_000, reports: steps.map((loaded) => ({ loaded, total: 200_000 })) },
    ownAgent: { received: 3, connections: 1 },
    cutGzip: 'NetworkError',
    cutChunks: 'NetworkError',
  });
  for (const path of ['/upload', '/own-agent', '/cut-gzip', '/cut-chunks']) {
    const spans = agent.reported().split(api.url + path).length - 1;
    expect({ path, spans, traceId: api.traceIds[path] }).toEqual({
      path,
      spans: 1,
      traceId: expect.any(String),
    });
  }
});
