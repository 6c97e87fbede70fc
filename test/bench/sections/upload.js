import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, mkdtempSync, openAsBlob, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { portOf } from '../../support/port-of.js';
import { surefetch } from '../clients.js';
import { expectEqual, interleave, MB, time } from '../measure.js';
import { runJob, startJob } from '../processes.js';
import { atMost, figure, format, ratio, under, versionOf } from '../report.js';

export default async function upload({ quick }) {
  const megabytes = quick ? 50 : 1000;
  const folder = mkdtempSync(join(tmpdir(), 'surefetch-upload-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const file = join(folder, 'source');
  const megabyte = randomBytes(MB);
  for (let written = 0; written < megabytes; written++) writeFileSync(file, megabyte, { flag: 'a' });

  const server = startJob(import.meta.url, 'serve', join(folder, 'uploads'), { stay: true });
  try {
    const url = await server.result;
    const send = (client) => runJob(import.meta.url, 'measureUpload', { client, url, file });
    const [theirs, ours] = await interleave(['tus-js-client', 'surefetch'], quick ? 1 : 5, send);
    const what = `${format(megabytes)} MB by upload`;
    return {
      rows: [
        ratio(`${what} / tus-js-client: time`, ours.ms, theirs.ms, 'ms', atMost(1.1)),
        figure(`${what}: growth of peak memory`, ours.growth, 'MB', under(100)),
      ],
      note: `Both send a file to \`@tus/server\`. tus-js-client ${versionOf('tus-js-client')} takes a read stream, and its peak memory grew by ${format(theirs.growth)} MB.`,
    };
  } finally {
    await server.kill();
    rmSync(folder, { recursive: true });
  }
}

export async function serve(directory) {
  const [{ Server }, { FileStore }] = await Promise.all([import('@tus/server'), import('@tus/file-store')]);
  const server = new Server({ path: '/files', datastore: new FileStore({ directory }) }).listen(
    0,
    '127.0.0.1',
  );
  await once(server, 'listening');
  return `http://127.0.0.1:${portOf(server)}`;
}

/** Each loads its client, and gives the function that sends the file and resolves to the upload's URL. */
const CLIENTS = {
  async surefetch(url, file) {
    const [api, streams] = await Promise.all([surefetch(url), import('../../../dist/streams.js')]);
    return async () => (await streams.upload(api, 'files', { body: await openAsBlob(file) })).url;
  },
  async 'tus-js-client'(url, file) {
    const { Upload } = await import('tus-js-client');
    return () =>
      new Promise((resolve, onError) => {
        const options = { endpoint: `${url}/files`, onError, onSuccess: () => resolve(sending.url) };
        const sending = new Upload(createReadStream(file), options);
        sending.start();
      });
  },
};

export async function measureUpload({ client, url, file }) {
  const send = await CLIENTS[client](url, file);
  const peak = () => (process.resourceUsage().maxRSS * 1024) / MB;
  const before = peak();
  let location;
  const ms = await time(async () => (location = await send()));
  const growth = peak() - before;

  const headers = { 'tus-resumable': '1.0.0' };
  const stored = await fetch(location, { method: 'HEAD', headers });
  expectEqual('the size', Number(stored.headers.get('upload-offset')), statSync(file).size);
  await fetch(location, { method: 'DELETE', headers });
  return { ms, growth };
}
