import { setTimeout } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import { surefetch } from '../clients.js';
import { expectEqual, interleave, liveHeap, MB, time } from '../measure.js';
import { runJob, startJob } from '../processes.js';
import { atMost, figure, format, ratio, under } from '../report.js';
import { BATCH } from '../streams-server.js';

/** Bytes or items in each of the server's writes. */
const PER_WRITE = { download: MB, events: BATCH, lines: BATCH };

export default async function streams({ quick }) {
  const server = startJob(new URL('../streams-server.js', import.meta.url), 'default', undefined, {
    stay: true,
  });
  const url = await server.result;
  const rows = [];
  try {
    for (const kind of ['download', 'events', 'lines']) {
      const writes = quick ? 10 : kind === 'download' ? 1000 : 1e6 / BATCH;
      const what =
        kind === 'download' ? `${format(writes)} MB by download` : `${format(writes * BATCH)} ${kind}`;
      const read = (client) => runJob(import.meta.url, 'measureRead', { client, kind, url, writes });
      const [bare, ours] = await interleave(['fetch', 'surefetch'], quick ? 1 : 5, read);
      const { growth } = await runJob(import.meta.url, 'measureSlowRead', { kind, url, writes });
      rows.push(
        ratio(`${what} / fetch: time`, ours.ms, bare.ms, 'ms', atMost(1.3)),
        figure(`${what}: memory growth with a slow reader`, growth, 'MB', under(10)),
      );
    }
  } finally {
    await server.kill();
  }
  return { rows };
}

/** The least that gets the same values out of `fetch`: a callback for each, and no checks. Each gives its count. */
const BARE = {
  async download(body) {
    let count = 0;
    for await (const chunk of body) count += chunk.length;
    return count;
  },
  async events(body) {
    let count = 0;
    const parser = createParser({ onEvent: () => count++ });
    const decoder = new TextDecoder();
    for await (const chunk of body) parser.feed(decoder.decode(chunk, { stream: true }));
    return count;
  },
  async lines(body) {
    let count = 0;
    let rest = '';
    const decoder = new TextDecoder();
    for await (const chunk of body) {
      const texts = (rest + decoder.decode(chunk, { stream: true })).split('\n');
      rest = texts.pop();
      for (const text of texts) if (JSON.parse(text)) count++;
    }
    return count;
  },
};

async function opener(kind, url) {
  const api = await surefetch(url);
  const open = (await import('../../../dist/streams.js'))[kind];
  return (writes) => open(api, `${kind}/${writes}`);
}

export async function measureRead({ client, kind, url, writes }) {
  const open = client === 'surefetch' && (await opener(kind, url));
  async function read(writes) {
    if (!open) return BARE[kind]((await fetch(`${url}/${kind}/${writes}`)).body);
    let count = 0;
    for await (const item of await open(writes)) count += item.length ?? 1;
    return count;
  }
  await read(2);
  return {
    ms: await time(async () => expectEqual('the count', await read(writes), writes * PER_WRITE[kind])),
  };
}

/** The reader stops ten times, for long enough that a server which was not held back would get far ahead. */
export async function measureSlowRead({ kind, url, writes }) {
  const live = async () => (await liveHeap()) + process.memoryUsage().arrayBuffers / MB;
  const open = await opener(kind, url);
  for await (const _ of await open(2));
  const total = writes * PER_WRITE[kind];
  const before = await live();
  let [count, stops, most] = [0, 0, before];
  for await (const item of await open(writes)) {
    count += item.length ?? 1;
    if (count <= (stops * total) / 10) continue;
    stops++;
    await setTimeout(writes / 10);
    most = Math.max(most, await live());
  }
  expectEqual('the count', count, total);
  return { growth: most - before };
}
