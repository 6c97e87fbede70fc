import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { type ClientOptions, memoryStore } from 'surefetch';
import { type UploadOptions, upload } from 'surefetch/streams';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { answer, play } from '../../../http/transports/servers.js';
import { outboxOn, pretendBrowser } from '../../outbox/setup.js';
import { connect } from '../support.js';
import {
  cutAfter,
  type Front,
  loseResponse,
  moveAway,
  on,
  pass,
  refuse,
  startTus,
  stored,
  throwing,
} from '../tus-server.js';

// Each rule holds alike for `upload` and for a resumable entry, against the real tus server.

const body = randomBytes(10_000);
const EMPTY = Buffer.alloc(0);
const MIB = 2 ** 20;

afterEach(() => void vi.unstubAllGlobals());

interface Ending {
  outcome: string;
  url?: string;
  status?: number;
  message?: string;
}

async function asCall(baseUrl: string, options: UploadOptions, client?: ClientOptions): Promise<Ending> {
  return upload(connect(baseUrl, client), 'files', options).then(
    ({ url }) => ({ outcome: 'applied', url }),
    ({ outcome, status, message }) => ({ outcome, status, message }),
  );
}

/** Flushes until the entry is delivered or parked. A parked one that may be finished is also retried once. */
async function asEntry(
  baseUrl: string,
  { body, ...resumable }: UploadOptions,
  client?: ClientOptions,
): Promise<Ending> {
  const retry = { limit: 3, baseDelay: 0, budget: false };
  const { outbox, delivered, parked } = outboxOn(memoryStore(), { upload }, { baseUrl, retry, ...client });
  const id = await outbox.add('POST', 'files', { body, resumable });
  for (let flushes = 0; flushes < 20 && delivered.length + parked.length === 0; flushes++)
    await outbox.flush({ now: true });
  if (parked[0]?.outcome === 'unknown') {
    await outbox.retry(id);
    await outbox.flush({ now: true });
  }
  if (delivered[0]) return { outcome: 'applied', url: delivered[0].data.url };
  const { state, outcome } = await outbox.get(id);
  expect(state).toBe('parked');
  return { outcome, status: parked[0].error.status, message: parked[0].error.message };
}

describe.each([
  ['a call', asCall],
  ['an entry', asEntry],
])('%s', (_, send) => {
  test.each([
    ['a lost response', loseResponse],
    ['a 502', (({ forward }) => forward().then(() => new Response(null, { status: 502 }))) as Front],
  ])('is not started again when its file is moved away, after %s', async (_, fault) => {
    const tus = await startTus(on('PATCH', fault), moveAway);
    expect(await send(tus.url, { body })).toMatchObject({ outcome: 'unknown' });
    expect(tus.finishes).toHaveLength(1);
    expect(tus.methods().match(/POST/g)).toHaveLength(1);
  });

  test('is not started again when a browser has resent its last chunk unseen', async () => {
    pretendBrowser();
    const tus = await startTus(
      on('PATCH', ({ forward }) => forward().then(() => forward())),
      moveAway,
    );
    expect(await send(tus.url, { body })).toMatchObject({ outcome: 'unknown', status: 404 });
    expect(tus.finishes).toHaveLength(1);
  });

  test('starts again when it expires before its last chunk', async () => {
    const expire: Front = async ({ request, response }) => {
      await tus.forget(request.url as string);
      return void response.socket?.resetAndDestroy();
    };
    const tus = await startTus(on('PATCH', expire));
    const { url } = await send(tus.url, { body, chunkSize: 6000 });
    expect([tus.methods(), stored(url).equals(body)]).toEqual(['POST PATCH HEAD POST PATCH PATCH', true]);
  });

  test('creates an empty file once, though the response is lost', async () => {
    const tus = await startTus(on('POST', loseResponse));
    expect(await send(tus.url, { body: EMPTY })).toMatchObject({ outcome: 'unknown' });
    expect([tus.methods(), tus.finishes.length]).toEqual(['POST', 1]);
  });

  test('creates an empty file again after a rejection that is transient', async () => {
    const tus = await startTus(on('POST', refuse(408)));
    expect(await send(tus.url, { body: EMPTY })).toMatchObject({ outcome: 'applied' });
    expect([tus.methods(), tus.finishes.length]).toEqual(['POST POST', 1]);
  });

  describe.each([
    ['stays', undefined],
    ['is moved away', moveAway],
  ])('whose file %s', (_, before) => {
    test.each([401, 403, 409, 413, 422, 423, 429, 500])(
      'fails with the %i of its finishing hook',
      async (status) => {
        const tus = await startTus(pass, throwing(status, before));
        const message = expect.stringContaining('finishing step may have failed');
        expect(await send(tus.url, { body })).toEqual({ outcome: 'unknown', status, message });
        expect(tus.finishes).toHaveLength(1);
      },
    );

    test('is not finished again by the chunk that is resent after a 401 from its finishing hook', async () => {
      let tokens = 0;
      const tus = await startTus(pass, throwing(401, before));
      const { outcome } = await send(tus.url, { body }, { auth: () => `Bearer ${++tokens}` });
      expect([outcome, tus.finishes.length]).toEqual(['unknown', 1]);
    });
  });

  test('resends a last chunk that got a 401 before it reached the server', async () => {
    let tokens = 0;
    const tus = await startTus(on('PATCH', refuse(401)));
    const { outcome } = await send(tus.url, { body }, { auth: () => `Bearer ${++tokens}` });
    expect([outcome, tus.methods()]).toEqual(['applied', 'POST PATCH PATCH']);
  });

  test('is not started again when its file is moved away, after a lost response to the last of three chunks', async () => {
    const tus = await startTus(on('PATCH', cutAfter(1000), pass, pass, loseResponse), moveAway);
    expect(await send(tus.url, { body, chunkSize: 4000 })).toMatchObject({ outcome: 'unknown' });
    expect([tus.methods(), tus.finishes.length]).toEqual([expect.stringMatching(/^POST( PATCH| HEAD)+$/), 1]);
  });

  test('fails with the status of its finishing hook after a break in its last chunk', async () => {
    const tus = await startTus(on('PATCH', cutAfter(4000)), throwing(422));
    expect(await send(tus.url, { body })).toMatchObject({ outcome: 'unknown', status: 422 });
    expect(tus.finishes).toHaveLength(1);
  });

  test('resumes after one break on a host with a minimum chunk of 5 MiB', async () => {
    const size = 24 * MIB;
    const faults = on('PATCH', cutAfter(0));
    const tus = await startTus((arrival) => {
      const end = Number(arrival.request.headers['upload-offset']) + arrival.body.length;
      return (arrival.body.length < 5 * MIB && end < size ? refuse(400) : faults)(arrival);
    });
    expect(await send(tus.url, { body: new Uint8Array(size) })).toMatchObject({ outcome: 'applied' });
  });

  test('is never reconciled', async () => {
    const check = vi.fn();
    const tus = await startTus(on('PATCH', cutAfter(4000)));
    const client = { reconcile: { check, within: 0 } };
    expect(await send(tus.url, { body }, client)).toMatchObject({ outcome: 'applied' });
    expect(check).not.toHaveBeenCalled();
  });

  test('sends chunks of chunkSize, through breaks and a 413', async () => {
    const tus = await startTus(on('PATCH', pass, cutAfter(1000), pass, refuse(413)));
    expect(await send(tus.url, { body, chunkSize: 2500 })).toMatchObject({
      outcome: 'not-applied',
      status: 413,
    });
    expect(tus.chunks()).toEqual([2500, 2500, 2500, 2500]);
  });

  test.each([
    ['two breaks', [cutAfter(0), cutAfter(0)], {}, [2, 2, 2]],
    ['two breaks with a 503 between them', [cutAfter(0), refuse(503), cutAfter(0)], {}, [2, 2, 2, 2]],
    ['three breaks', Array(3).fill(cutAfter(0)), {}, [2, 2, 2, 0.5, 0.5, 0.5, 0.5]],
    ['three breaks with chunkSize', Array(3).fill(cutAfter(0)), { chunkSize: 2 * MIB }, [2, 2, 2, 2]],
  ])('sizes its chunks after %s with no progress', async (_, faults, options, mebibytes) => {
    const tus = await startTus(on('PATCH', ...faults));
    expect(await send(tus.url, { body: new Uint8Array(2 * MIB), ...options })).toMatchObject({
      outcome: 'applied',
    });
    expect(tus.chunks()).toEqual(mebibytes.map((size) => size * MIB));
  });

  describe('whose URL is on another origin', () => {
    async function setUp() {
      const tus = await startTus(on('PATCH', cutAfter(4000)));
      const headers = { 'tus-resumable': '1.0.0', 'upload-length': `${body.length}` };
      const location = (await fetch(`${tus.url}/files`, { method: 'POST', headers })).headers.get('location');
      tus.seen.length = 0;
      return { tus, api: await play(answer(201, { location: `${location}?signature=1` })) };
    }

    test('fails at once, and names origins', async () => {
      const { tus, api } = await setUp();
      const message = expect.stringContaining('list it in origins');
      expect(await send(api.url, { body, origins: ['https://example.com'] })).toEqual({
        outcome: 'not-applied',
        message,
      });
      expect([api.seen.length, tus.seen]).toEqual([1, []]);
    });

    test('sends it there if it is listed, with nothing secret', async () => {
      const { tus, api } = await setUp();
      const sign = (request, next) => {
        request.headers.set('x-signature', 'secret');
        return next();
      };
      const client = {
        auth: () => 'Bearer secret',
        query: { token: 'secret' },
        headers: { 'x-api-key': 'secret' },
        plugins: [{ call: sign }, { attempt: sign }],
      };
      const { url } = await send(
        `${api.url}?key=secret`,
        { body, origins: [`${tus.url.toUpperCase()}/`] },
        client,
      );
      expect(stored(url.split('?')[0]).equals(body)).toBe(true);
      expect(tus.seen.map(({ method, url }) => `${method} ${url.split('?')[1]}`)).toEqual([
        'PATCH signature=1',
        'HEAD signature=1',
        'PATCH signature=1',
      ]);
      expect(JSON.stringify(tus.seen)).not.toContain('secret');
      expect(api.seen[0].headers).toMatchObject({ authorization: 'Bearer secret', 'x-signature': 'secret' });
    });
  });

  test('is finished at most once, with a true outcome, under seeded faults', async () => {
    const tus = await startTus();
    const expire: Front = async ({ request, forward }) => {
      if (request.method !== 'POST') await tus.forget(request.url as string).catch(() => {});
      return forward();
    };
    const failAfter =
      (status: number): Front =>
      ({ forward }) =>
        forward().then(() => new Response(null, { status }));
    const loseRequest: Front = ({ response }) => void response.socket?.resetAndDestroy();
    const losses = [loseResponse, failAfter(502), failAfter(504)];
    const others = [
      pass,
      pass,
      pass,
      loseRequest,
      expire,
      ...[409, 423, 429, 503].map((status) => refuse(status)),
    ];
    const fault = fc.oneof(
      fc.nat(3000).map(cutAfter),
      fc.constantFrom(...losses),
      fc.constantFrom(...others),
    );
    const hook = fc.oneof(
      fc.constantFrom(undefined, moveAway),
      fc
        .tuple(fc.constantFrom(409, 413, 422, 500), fc.constantFrom(undefined, moveAway))
        .map((args) => throwing(...args)),
    );
    const outcomes = new Set();
    const property = fc.asyncProperty(
      fc.constantFrom(0, 1, 3000, 10_000),
      fc.constantFrom(undefined, 4000),
      fc.array(fault, { maxLength: 6 }),
      hook,
      async (size, chunkSize, faults, hook) => {
        const sent = body.subarray(0, size);
        const left = [...faults];
        let isHookUnheard = false;
        Object.assign(tus, { hook }).finishes.length = 0;
        tus.front = async (arrival) => {
          const finishes = tus.finishes.length;
          const response = await (left.shift() ?? pass)(arrival);
          isHookUnheard ||= tus.finishes.length > finishes && !response;
          return response;
        };
        const { outcome } = await send(tus.url, { body: sent, chunkSize });
        outcomes.add(outcome);
        const finished = tus.finishes.filter(({ succeeded }) => succeeded);
        expect(finished.length).toBeLessThanOrEqual(1);
        // An empty file that the hook has rejected with a 4xx may be created again.
        if (size > 0) expect(tus.finishes.length).toBeLessThanOrEqual(1);
        if (outcome === 'not-applied') expect(finished).toEqual([]);
        // tus has no way to ask how a hook ended, once its response is lost.
        const proof = isHookUnheard ? tus.finishes : finished;
        if (outcome === 'applied') expect(proof.map(({ bytes }) => bytes.equals(sent))).toEqual([true]);
      },
    );
    await fc.assert(property, { seed: 27, numRuns: 120 });
    expect(outcomes).toEqual(new Set(['applied', 'not-applied', 'unknown']));
  }, 60_000);
});
