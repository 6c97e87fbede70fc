import { once } from 'node:events';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

/**
 * @typedef {'drop-request' | 'drop-response' | 'late-request' | 'stall' | 'cut-body' | '401' | '429' | '503'} Fault
 *
 * @typedef {object} Settings
 * @property {string} target The origin to forward to.
 * @property {number} seed The same seed gives the same faults to the same order of requests.
 * @property {number} rate The share of requests that meet a random fault, from 0 to 1.
 * @property {readonly Fault[]} faults The faults to draw from.
 * @property {number} lateMs How long after its connection broke a `'late-request'` reaches the target.
 * @property {number | string} retryAfter The Retry-After header of a 429.
 * @property {(request: { headers: object, body: Buffer }, entry: LogEntry) => Fault | undefined} pick Chooses
 *   each request's fault, in place of chance. `entry` is the request's line in the log, yet to be filled in.
 *
 * @typedef {object} LogEntry
 * @property {string} method
 * @property {string} path With its query.
 * @property {string | undefined} key The Idempotency-Key header, as sent.
 * @property {Fault | undefined} fault
 * @property {number | undefined} status The target's status, once it has answered.
 * @property {boolean} replayed Whether the target marked its answer as a replay.
 */

/** @type {readonly Fault[]} Those that a retry gets past. */
export const FAULTS = ['drop-request', 'drop-response', 'stall', 'cut-body', '429', '503'];

const PLAYABLE = [...FAULTS, 'late-request', '401'];

const HOP_BY_HOP = ['connection', 'keep-alive', 'transfer-encoding', 'expect'];

/**
 * Starts an HTTP proxy on a loopback port that breaks some of the exchanges with `target`.
 * @param {Partial<Settings> & { target: string, port?: number }} options
 */
export async function startFaultProxy({ port = 0, ...options }) {
  const { target, seed = 1, rate = 0, faults = FAULTS, lateMs = 100, retryAfter = 0, pick } = options;
  const settings = { target, seed, rate, faults, lateMs, retryAfter, pick };
  checkSettings(settings);
  let random = createRandom(seed);
  // Idle connections are dropped before a Node server's five seconds, so that none is reused as it closes.
  const agent = new http.Agent({ keepAlive: true, noDelay: true, timeout: 4000 });
  /** @type {LogEntry[]} */
  const log = [];
  const script = [];
  const stalled = new Set();
  const running = new Set();

  function nextStep(request, body, entry) {
    // A browser's preflight is not an attempt by the client, so it must not use up a fault.
    if (request.method === 'OPTIONS' && request.headers['access-control-request-method']) return {};
    if (script.length > 0) return script.shift();
    if (settings.pick) return { fault: settings.pick({ headers: request.headers, body }, entry) };
    if (random() >= settings.rate) return {};
    return { fault: settings.faults[Math.floor(random() * settings.faults.length)] };
  }

  async function handle(request, response) {
    // A client that leaves mid-upload has made no request, so there is nothing to forward or log.
    const body = await readAll(request).catch(() => undefined);
    if (!body) return;
    const { method, url: path, headers } = request;
    const entry = {
      method,
      path,
      key: headers['idempotency-key'],
      fault: undefined,
      status: undefined,
      replayed: false,
    };
    const { fault, done } = nextStep(request, body, entry);
    entry.fault = fault;
    log.push(entry);

    if (fault === 'drop-request') response.destroy();
    else if (fault === '429') refuse(request, response, 429, { 'retry-after': settings.retryAfter });
    else if (fault === '401' || fault === '503') refuse(request, response, Number(fault));
    else await relay(request, body, response, entry);
    done?.(entry);
  }

  async function relay(request, body, response, entry) {
    if (entry.fault === 'late-request') {
      response.destroy();
      await sleep(settings.lateMs);
    }
    // The target goes on even if the client leaves, as a server behind a real gateway does.
    const answer = await forward(settings.target, agent, request, body).catch(() => undefined);
    if (!answer) return refuse(request, response, 502);
    entry.status = answer.status;
    entry.replayed = answer.headers['idempotent-replayed'] === 'true';

    const deliver = () => response.writeHead(answer.status, answer.headers).end(answer.body);
    if (entry.fault === 'drop-response' || response.destroyed) response.destroy();
    else if (entry.fault === 'cut-body') cutBody(response, answer);
    else if (entry.fault === 'stall') {
      stalled.add(deliver);
      response.on('close', () => stalled.delete(deliver));
    } else deliver();
  }

  const server = http.createServer({ noDelay: true, keepAliveTimeout: 120_000 }, (request, response) => {
    const exchange = handle(request, response).finally(() => running.delete(exchange));
    running.add(exchange);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    log,

    /**
     * Changes settings from the next request on. Giving `seed` restarts the random sequence.
     * @param {Partial<Settings>} changes
     */
    set(changes) {
      checkSettings({ ...settings, ...changes });
      Object.assign(settings, changes);
      if (changes.seed !== undefined) random = createRandom(changes.seed);
    },

    /**
     * Queues one fault for each of the next requests, ahead of the random ones; `'pass'` spares a request.
     * `played` resolves once all have happened and the target has answered those that it was sent.
     * @param {(Fault | 'pass')[]} steps
     * @returns {{ played: Promise<LogEntry[]> }}
     */
    play(...steps) {
      checkFaults(steps.filter((step) => step !== 'pass'));
      const entries = steps.map(
        (step) => new Promise((done) => script.push({ fault: step === 'pass' ? undefined : step, done })),
      );
      return { played: Promise.all(entries) };
    },

    /** Delivers the stalled answers whose clients are still waiting. */
    release() {
      for (const deliver of stalled) deliver();
      stalled.clear();
    },

    /** Resolves once the target has answered all that it was sent, so that its rows can be counted. */
    async idle() {
      while (running.size > 0) await Promise.all(running);
    },

    /** Empties the log and the queue, and restarts the random sequence. */
    reset() {
      log.length = 0;
      script.length = 0;
      random = createRandom(settings.seed);
    },

    /** Stops listening and ends every socket, on both sides. */
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      agent.destroy();
      await closed;
    },
  };
}

function checkSettings({ target, rate, faults }) {
  if (!URL.canParse(target)) throw new TypeError(`target must be a URL, got ${target}.`);
  if (!(rate >= 0 && rate <= 1)) throw new TypeError(`rate must be from 0 to 1, got ${rate}.`);
  checkFaults(faults);
}

function checkFaults(faults) {
  for (const fault of faults) {
    if (PLAYABLE.includes(fault)) continue;
    throw new TypeError(`A fault must be one of ${JSON.stringify(PLAYABLE)}, got ${JSON.stringify(fault)}.`);
  }
}

/** A counter passed through MurmurHash3's finaliser, so that neighbouring seeds give unrelated sequences. */
function createRandom(seed) {
  let counter = seed | 0;
  return () => {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

async function readAll(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return Buffer.concat(chunks);
}

function endToEnd(headers) {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name)));
}

async function forward(target, agent, request, body) {
  // Host is kept, so that the target's absolute links lead back through the proxy.
  const headers = endToEnd(request.headers);
  if (body.length > 0) headers['content-length'] = body.length;
  const answer = await new Promise((resolve, reject) => {
    http
      .request(target, { agent, method: request.method, path: request.url, headers }, resolve)
      .on('error', reject)
      .end(body);
  });
  return { status: answer.statusCode, headers: endToEnd(answer.headers), body: await readAll(answer) };
}

function cutBody(response, { status, headers, body }) {
  // With no body to cut, the headers alone would be a whole answer.
  if (body.length === 0) return response.destroy();
  response.writeHead(status, { ...headers, 'content-length': body.length });
  response.write(body.subarray(0, Math.floor(body.length / 2)), () => response.destroy());
}

function refuse(request, response, status, headers) {
  // Without these, a page on another origin would see a network error instead of the status.
  const { origin } = request.headers;
  const cors = origin && {
    'access-control-allow-origin': origin,
    'access-control-expose-headers': 'Retry-After',
  };
  response
    .writeHead(status, { 'content-type': 'application/problem+json', ...cors, ...headers })
    .end(JSON.stringify({ title: http.STATUS_CODES[status], status }));
}
