// Makes calls under dd-trace, and prints how each ended. The environment points the tracer at the test's agent.
import tracer from 'dd-trace';

tracer.init();
const { createClient } = await import('../../../dist/node.js');

const [baseUrl, undici] = process.argv.slice(2);
const { Agent } = await import(undici);
const api = createClient({ baseUrl, retry: false });

async function upload() {
  const reports = [];
  const onUploadProgress = ({ loaded, total }) => reports.push({ loaded, total });
  const received = await api.post('upload', { body: new Uint8Array(200_000), onUploadProgress });
  return { received, reports };
}

async function throughOwnAgent() {
  const dispatcher = new Agent();
  let connections = 0;
  dispatcher.on('connect', () => connections++);
  const received = await api.post('own-agent', { body: 'abc', dispatcher });
  await dispatcher.close();
  return { received, connections };
}

const readText = (path) => api.get(path, { as: 'text' }).catch((error) => error.name);

console.log(
  JSON.stringify({
    upload: await upload(),
    ownAgent: await throughOwnAgent(),
    cutGzip: await readText('cut-gzip'),
    cutChunks: await readText('cut-chunks'),
  }),
);
