import { socketError } from '../support/fakes.js';
import { reply } from '../support/mock-api.js';

export const RETENTION = 3600_000;

export const wait = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export interface Received {
  method: string;
  url: URL;
  key: string | null;
  text: string;
  /** The browser sent it by itself. */
  isCopy?: boolean;
  /** This very request changed something, perhaps after the client had stopped waiting. */
  applied?: boolean;
  /** Of the answer that reached the client. */
  status?: number;
}

interface Handling {
  status?: number;
  body?: object;
  /** How long the key then stays busy. */
  takesMs?: number;
  /** The write takes effect. @default the answer is a success */
  applies?: boolean;
}

/** What becomes of one request. A step that does not call `handle` answers in front of the application. */
export type Step = (
  request: Received,
  server: { handle(how?: Handling): Response; receiveCopy(): Promise<Response> },
) => Response | Promise<Response>;

/**
 * An application that honours keys for exactly `RETENTION`, behind a network that plays a script. It is
 * written from the Idempotency-Key draft, shares no code with the client, and knows what really happened.
 */
export function createServer() {
  const script: Step[] = [];
  const received: Received[] = [];
  /** The bodies of the writes that took effect, in order. */
  const applied: string[] = [];
  let firstAppliedAt = Infinity;
  const keys = new Map();

  function handle(request: Received, { status = 201, body = { ok: true }, takesMs, applies }: Handling = {}) {
    if (request.method === 'GET') return Response.json(body);
    const known = request.key && keys.get(request.key);
    if (known && performance.now() < known.forgetAt) {
      if (known.running) return Response.json({}, { status: 409 });
      return Response.json(known.body, { status: known.status, headers: { 'idempotent-replayed': 'true' } });
    }
    const record = { status, body, running: true, forgetAt: performance.now() + RETENTION };
    keys.set(request.key, record);
    const finish = () => {
      record.running = false;
      request.applied = applies ?? (status < 300 && body.ok);
      if (!request.applied) return;
      applied.push(request.text);
      firstAppliedAt = Math.min(firstAppliedAt, performance.now());
    };
    if (takesMs) setTimeout(finish, takesMs);
    else finish();
    return Response.json(body, { status });
  }

  async function receive(request: Received) {
    received.push(request);
    const response = await (script.shift() ?? handled)(request, {
      handle: (how) => handle(request, how),
      receiveCopy: () => receive({ ...request, applied: undefined, isCopy: true }),
    });
    request.status = response.status;
    return response;
  }

  return {
    received,
    applied,
    receive,
    /** For the requests that come next, in place of what is left. Any after those are simply handled. */
    play: (...steps: Step[]) => void script.splice(0, Infinity, ...steps),
    /** What a `reconcile.check` learns from a search that lags by `lagMs`. */
    search: (lagMs = 0) =>
      performance.now() >= firstAppliedAt + lagMs
        ? { outcome: 'applied', data: { ok: true } }
        : { outcome: 'not-applied' },
    forgetKeys: () => keys.clear(),

    async fetch(request: Request) {
      const { method, url, headers } = request;
      const text = request.body ? await request.text() : '';
      return receive({ method, url: new URL(url), key: headers.get('idempotency-key'), text });
    },

    /** The requests from `start` on, such as `'POST a, GET, POST b'`, with a letter for each key. */
    saw(start = 0) {
      const distinct = [...new Set(received.map(({ key }) => key).filter(Boolean))];
      const nameOf = ({ method, key }) => (key ? `${method} ${'abcdefgh'[distinct.indexOf(key)]}` : method);
      return received.slice(start).map(nameOf).join(', ');
    },
  };
}

export const handled: Step = (_, { handle }) => handle();

/** The application refuses, and stores that under the key. */
export function declined(status = 402, body = {}): Step {
  return (_, { handle }) => handle({ status, body });
}

/** The application fails after it has written, and stores that 500 under the key. */
export const crashes: Step = (_, { handle }) => handle({ status: 500, body: {}, applies: true });

/** `first` happens, and the client gets what `then` gives. */
export function after(first: Step, then: Step): Step {
  return async (request, server) => {
    await first(request, server);
    return then(request, server);
  };
}

export const reset: Step = socketError('ECONNRESET');

/** The answer never arrives. */
export const lost = (step = handled) => after(step, reset);

/** The answer never arrives, and the browser sends the request again unseen. The next step answers that. */
export const copied = (step = handled) => after(step, (_, { receiveCopy }) => receiveCopy());

/** The application is still at work when the client gets `answer`. */
export function slow(takesMs: number, answer: Step): Step {
  return after((_, { handle }) => handle({ takesMs }), answer);
}

/** The client gets `answer`, and the request reaches the application only later. */
export function late(delayMs: number, answer: Step): Step {
  return (request, server) => {
    setTimeout(server.handle, delayMs);
    return answer(request, server);
  };
}

export const seeOther = (location: string): Step => reply(303, undefined, { location });

/** What a page gets in place of an answer that it may not see. */
export const opaque = () => Object.defineProperty(new Response(), 'status', { value: 0 });
