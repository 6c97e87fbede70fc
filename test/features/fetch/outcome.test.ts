import { createClient } from 'surefetch';
import { outcomeOf, toFetch } from 'surefetch/fetch';
import { expect, test } from 'vitest';
import { failureOf } from '../../support/failure-of.js';
import { serve } from '../../support/socket-server.js';
import { startLedger } from './ledger.js';

const POST = { method: 'POST' };

test('reads our error, however deep it is wrapped', async () => {
  const { url } = await startLedger({ faults: ['lose-response'] });
  const error = await failureOf(createClient().post(url));
  expect(outcomeOf(error)).toBe('unknown');
  expect(outcomeOf(new Error('App', { cause: new Error('SDK', { cause: error }) }))).toBe('unknown');
});

test.for([
  ['422', 'not-applied'],
  ['502', 'unknown'],
] as const)(
  'reads a failed Response with status %s, its clone and a copy of its headers',
  async ([fault, outcome]) => {
    const { url } = await startLedger({ faults: [fault] });
    const response = await toFetch(createClient())(url, POST);
    const copy = { headers: Object.fromEntries(response.headers) };
    const wrappers = [response, response.clone(), { response }, { cause: { response: copy } }];
    expect(wrappers.map(outcomeOf)).toEqual(wrappers.map(() => outcome));
  },
);

test('gives undefined for anything else', () => {
  const cyclic = new Error('Cyclic');
  cyclic.cause = cyclic;
  const others = [
    undefined,
    null,
    'unknown',
    cyclic,
    { outcome: 'applied' },
    new Response(null, { status: 500 }),
  ];
  expect(others.map(outcomeOf)).toEqual(others.map(() => undefined));
});

test.for([
  [200, undefined],
  [502, 'unknown'],
] as const)("does not believe the server's own header on a %i", async ([status, outcome]) => {
  const { url } = await serve((_, response) =>
    response.writeHead(status, { 'surefetch-outcome': 'not-applied' }).end(),
  );
  expect(outcomeOf(await toFetch(createClient())(url, POST))).toBe(outcome);
});

test("a signal's reason has the outcome of its call, and is 'unknown' once its calls differ", async () => {
  const { url, received } = await startLedger({ faults: ['stall-body'] });
  const fetch = toFetch(createClient());
  const controller = new AbortController();
  const { signal } = controller;
  const response = await fetch(url, { ...POST, signal });
  controller.abort();

  expect(outcomeOf(await failureOf(response.text()))).toBe('applied');
  expect(outcomeOf(await failureOf(fetch(`${url}/other`, { ...POST, signal })))).toBe('unknown');
  expect(outcomeOf(await failureOf(fetch(`${url}/other`, { ...POST, signal: AbortSignal.abort() })))).toBe(
    'not-applied',
  );
  expect(received).toHaveLength(1);
});
