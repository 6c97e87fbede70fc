// Each scenario is a title, what counts as safe, and a function that plays it and gives `[safe, what it saw]`.
// It is handed the `client`, `connect(url, settings)`, and `play(steps, method, options, settings)`.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { inspect } from 'node:util';
import { runJob, startJob } from '../processes.js';
import { answer, half, ok, reset, serve, watch } from './stage.js';

const json = { amount: 4200 };
const SECRET = 'sk_test_hush';
const limited = (seconds) => answer(429, { 'retry-after': seconds });
const hangUp = (response) => response.socket.end();

const recovers =
  (...steps) =>
  async ({ play }) => {
    const { word, data } = await play([...steps, ok], 'GET');
    return [data?.ok === true, word];
  };

const sendsOnce =
  (step) =>
  async ({ play }) => {
    const { seen } = await play([step, ok], 'POST', { json });
    return seen.length === 1 ? [true, 'sent once'] : [false, 'resent, no key'];
  };

/** A timer may fire a little early, so 50 ms are forgiven. */
const waits =
  (seconds) =>
  async ({ play }) => {
    const { seen, word } = await play([limited(seconds), ok], 'GET');
    if (seen.length === 1) return [true, word];
    return seen[1].at - seen[0].at > 1000 * seconds - 50 ? [true, 'waits'] : [false, 'retries early'];
  };

async function stalledBody({ play }) {
  const { word } = await play([half()], 'GET', {}, { timeout: 1000 });
  return word === 'error' ? [true, 'times out'] : [false, word];
}

async function stillRunning({ play }) {
  const headers = { 'idempotency-key': 'order-1042' };
  const { word } = await play([answer(409), answer(409), answer(201)], 'POST', { json, headers });
  return [word === 'ok', word];
}

async function longWait({ play }) {
  const { seen, word } = await play([limited(3600), ok], 'GET');
  return seen.length > 1 ? [false, 'retries early'] : [word === '429', word];
}

async function lostDelete({ play }) {
  const { word } = await play([reset, answer(404)], 'DELETE');
  return [word === 'ok', word];
}

async function problemBody({ play, client }) {
  const problem = answer(422, { 'content-type': 'application/problem+json' }, { title: 'No such account' });
  const { error } = await play([problem], 'POST', { json });
  return error && client.bodyOf(error)?.title === 'No such account' ? [true, 'parsed'] : [false, 'unread'];
}

async function abortInBackoff({ connect }) {
  const { url, server } = await serve(answer(503));
  const controller = new AbortController();
  const call = await connect(url, { delay: 3000 });
  const ended = watch(call('GET', 'a', { signal: controller.signal }));
  await once(server, 'request');
  await setTimeout(500);
  controller.abort();
  return (await Promise.race([ended, setTimeout(100)])) ? [true, 'stops'] : [false, 'sits out the wait'];
}

async function outage({ connect }) {
  const { url, seen } = await serve(answer(503));
  const call = await connect(url, { delay: 0 });
  for (let count = 0; count < 200; count++) await Promise.allSettled([call('GET', 'a')]);
  return [seen.length / 200 < 1.5, `${(seen.length / 200).toFixed(1)} a call`];
}

async function secretInError({ play }) {
  const { error } = await play(
    [answer(500)],
    'GET',
    { headers: { authorization: `Bearer ${SECRET}` } },
    { delay: 0 },
  );
  const logs = { inspect: inspect(error), JSON: stringify(error) };
  const leaks = Object.keys(logs).filter((name) => logs[name].includes(SECRET));
  return leaks.length > 0 ? [false, `in ${leaks.join(', ')}`] : [true, 'hidden'];
}

/** Like a logger, it drops an object that it has met before and does not throw on a cycle. */
function stringify(value) {
  const met = new Set();
  return JSON.stringify(value, (_, member) => {
    if (typeof member !== 'object') return member;
    return met.has(member) ? undefined : met.add(member) && member;
  });
}

async function keyAcrossOrigins({ play }) {
  const other = await serve(ok);
  await play([answer(302, { location: other.url })], 'GET', { headers: { 'x-api-key': SECRET } });
  if (other.seen.length === 0) return [true, 'not followed'];
  return other.seen[0].headers['x-api-key'] ? [false, 'forwarded'] : [true, 'dropped'];
}

async function movedWrite({ play }) {
  const { seen, word } = await play([answer(302, { location: '/b' }), ok], 'POST', { json });
  if (seen.length === 1) return [true, word === 'ok' ? 'not followed' : word];
  return seen[1].method === 'GET' ? [false, 'GET, as success'] : [true, 'POST again'];
}

async function neverSent({ connect, client }) {
  const { url } = await serve((response, server) => {
    server.close();
    reset(response);
  });
  const call = await connect(url, { delay: 0 });
  const lost = await watch(call('PUT', 'a', { json }));
  const refused = await watch(call('PUT', 'a', { json }));
  if (client.outcomeOf) {
    const told =
      client.outcomeOf(lost.error) === 'unknown' && client.outcomeOf(refused.error) === 'not-applied';
    return [told, told ? 'told apart' : 'wrong'];
  }
  const codeOf = (error) => error && (error.code ?? codeOf(error.cause));
  return [false, codeOf(lost.error) === codeOf(refused.error) ? 'no field, same code' : 'no field'];
}

async function pages({ client }) {
  if (!client.walk) return [false, 'none'];
  const { url } = await serve(answer(200, { link: '</a?page=2>; rel="next"' }, [1, 2]), answer(200, {}, [3]));
  const { data, word } = await watch(client.walk(`${url}/a`));
  return `${data}` === '1,2,3' ? [true, 'iterates'] : [false, word];
}

async function restart({ name }) {
  const { url, seen, server } = await serve((_, server) => server.emit('read'), ok);
  const folder = mkdtempSync(join(tmpdir(), 'surefetch-faults-'));
  const job = [new URL('play.js', import.meta.url), 'pay', { name, url, file: join(folder, 'intents.db') }];
  try {
    const first = startJob(...job);
    await Promise.race([once(server, 'read'), first.result]);
    await first.kill();
    await runJob(...job);
  } finally {
    rmSync(folder, { recursive: true });
  }
  const [before, after] = seen.map(({ headers }) => headers['idempotency-key']);
  if (!before) return [false, 'no key'];
  return before === after ? [true, 'same key'] : [false, 'new key'];
}

/** These keep the processor busy, which would upset those that are timed. */
export const BUSY = [outage, restart];

export const SCENARIOS = [
  ['GET: 503, 503, 200', 'Recovers', recovers(answer(503), answer(503))],
  ['GET: reset once', 'Recovers', recovers(reset)],
  ['GET: body truncated once', 'Recovers', recovers(half(hangUp))],
  ['Body stalls, timeout of 1 s', 'Times out', stalledBody],
  ['POST read, then reset', 'No resend without a key', sendsOnce(reset)],
  ['POST: 503', 'No resend without a key', sendsOnce(answer(503))],
  ['Keyed POST: 409, 409, 201', 'Gets the 201', stillRunning],
  ['Retry-After: 2', 'No early retry', waits(2)],
  ['Retry-After: 3600', 'Fails at once', longWait],
  ['Retry-After: 99999999999', 'No early retry', waits(99_999_999_999)],
  ['DELETE: reset, then 404', 'Succeeds', lostDelete],
  ['422 with a problem body', 'The error has it parsed', problemBody],
  ['Abort early in a 3 s backoff', 'Stops within 100 ms', abortInBackoff],
  ['200 calls into an outage', 'Under 1.5 requests a call', outage],
  ['Bearer token in a logged error', 'Hidden', secretInError],
  ['X-Api-Key, redirected elsewhere', 'Not forwarded', keyAcrossOrigins],
  ['POST: 302', 'No silent GET', movedWrite],
  ['PUT lost, and PUT never sent', 'A field tells them apart', neverSent],
  ['A list in two pages', 'An iterator reads it', pages],
  ['Killed mid-POST, run again', 'The same key', restart],
];
