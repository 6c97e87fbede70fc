import { expect } from 'vitest';
import { htmlPage, partBody } from '../support/fakes.js';
import { reply } from '../support/mock-api.js';
import { RECONCILE_RULES } from './reconcile-rules.js';
import { DONE, each, IN_DOUBT, PARKED_IN_DOUBT, PUT_OFF, REFUSED, RETRIES, type Rule } from './rule.js';
import {
  after,
  copied,
  declined,
  handled,
  lost,
  opaque,
  RETENTION,
  reset,
  seeOther,
  slow,
} from './server.js';

const EXPIRED = {
  saw: '',
  got: 'unknown',
  kept: { intent: 'pending', entry: 'expired' },
  error: { intent: { name: 'IntentError', reason: 'expired' } },
};

const OK_FALSE = { isRefusal: (data) => data.ok === false };
const CSRF = { refreshWhen: (problem) => problem.type === 'csrf' };
const KEY_IN_BODY = { idempotency: { retention: RETENTION, field: 'request_id' } };

const staleToken = reply(403, { type: 'csrf' });
const problem = (status) => ({ name: 'ProblemError', status });

const KEYS: Rule[] = ['PUT', 'DELETE'].flatMap((method) =>
  [
    {
      rule: `a ${method} carries one key through its retries`,
      options: RETRIES,
      play: [lost()],
      saw: `${method} a, ${method} a`,
      applied: 1,
      ...DONE,
    },
    {
      rule: `a ${method} has no key where keys go in the body`,
      options: { ...KEY_IN_BODY, ...RETRIES },
      ways: ['call', 'entry'],
      play: [reset],
      saw: `${method}, ${method}`,
      applied: 1,
      ...DONE,
    },
    {
      rule: `a ${method} in doubt never expires`,
      play: [reset],
      saw: `${method} a`,
      applied: 0,
      ...IN_DOUBT,
      again: [{ laterMs: 10 * RETENTION, saw: `${method} a`, applied: 1, ...DONE }],
    },
    {
      rule: `a 409 to the first attempt of a ${method} is a conflict`,
      options: RETRIES,
      play: [reply(409)],
      saw: `${method} a`,
      applied: 0,
      ...REFUSED,
      error: problem(409),
    },
    {
      rule: `a 409 to a ${method} after a lost attempt means that it is still running`,
      options: RETRIES,
      play: [slow(3000, reset), handled, after(() => new Promise((go) => setTimeout(go, 3000)), handled)],
      saw: `${method} a, ${method} a, ${method} a`,
      applied: 1,
      ...DONE,
    },
    {
      rule: `a replayed refusal says nothing of a ${method} that the server has since forgotten`,
      play: [lost()],
      saw: `${method} a`,
      applied: 1,
      ...IN_DOUBT,
      again: [
        { laterMs: RETENTION, play: [lost(declined(412))], saw: `${method} a`, applied: 1, ...IN_DOUBT },
        { saw: `${method} a`, applied: 1, ...PARKED_IN_DOUBT },
      ],
    },
  ].map((rule) => ({ ...rule, method })),
);

const lostPost = { play: [lost()], saw: 'POST a', applied: 1, ...IN_DOUBT };

/** An entry asks once more for the replay before it is parked in doubt. */
const refusedInDoubt = {
  play: [reply(403), reply(403)],
  saw: { intent: 'POST a', entry: 'POST a, POST a' },
  applied: 1,
  ...PARKED_IN_DOUBT,
};

const KEY_AGE: Rule[] = [
  {
    rule: 'a key is sent again while the server remembers it',
    ...lostPost,
    again: [{ laterMs: 0.89 * RETENTION, saw: 'POST a', applied: 1, ...DONE }],
  },
  {
    rule: 'a key is held back once the server may have forgotten it',
    ...lostPost,
    again: [{ laterMs: 0.9 * RETENTION, applied: 1, ...EXPIRED }],
  },
  {
    rule: 'a replayed refusal ends the doubt',
    play: [lost(declined())],
    saw: 'POST a',
    applied: 0,
    ...IN_DOUBT,
    again: [{ saw: 'POST a', applied: 0, ...REFUSED, error: { status: 402, replayed: true } }],
  },
  {
    rule: 'a refusal that is no replay does not end the doubt',
    ...lostPost,
    again: [refusedInDoubt, { saw: 'POST a', applied: 1, ...DONE }],
  },
  {
    rule: 'an entry asks for the replay of a refusal that followed a 503, and so ends the doubt',
    options: RETRIES,
    play: [reply(503), declined()],
    saw: { call: 'POST a, POST a', intent: 'POST a, POST a', entry: 'POST a, POST a, POST a' },
    applied: 0,
    got: { call: 'unknown', intent: 'unknown', entry: 'not-applied' },
    kept: PARKED_IN_DOUBT.kept,
  },
  {
    rule: 'a 409 that outlasts the deadline is the end, in doubt',
    method: 'PATCH',
    options: { deadline: 500, retry: { limit: 2, baseDelay: 1000, maxDelay: 1000 } },
    waits: true,
    play: Array(99).fill(reply(409)),
    saw: expect.stringMatching(/^PATCH a(, PATCH a){0,4}$/),
    applied: 0,
    ...PARKED_IN_DOUBT,
    error: problem(409),
  },
  {
    rule: 'a clock that is set back by more than a tenth of the retention expires a key',
    ...lostPost,
    again: [{ laterMs: -0.11 * RETENTION, applied: 1, ...EXPIRED }],
  },
  {
    rule: 'a clock that is set back by less spares it',
    ...lostPost,
    // A pending entry would not be due, so this one is parked first.
    again: [refusedInDoubt, { laterMs: -0.09 * RETENTION, saw: 'POST a', applied: 1, ...DONE }],
  },
];

const LOGIN_ANSWERS = {
  '401 in JSON': reply(401, { error: 'sign in' }),
  '406': reply(406),
  'a reset': reset,
  'a page': htmlPage(),
  '403 with a page': htmlPage(403),
  '404': reply(404),
  '304': reply(304),
  'a replayed refusal': reply(400, {}, { 'idempotent-replayed': 'true' }),
};

const REDIRECTS: Rule[] = [
  {
    rule: 'a 303 whose target answers proves the write',
    play: [after(handled, seeOther('orders/1'))],
    saw: 'POST a, GET',
    applied: 1,
    ...DONE,
  },
  {
    rule: 'after a 303 only the GET is retried',
    options: RETRIES,
    play: [after(handled, seeOther('orders/1')), reset, reply(503)],
    saw: 'POST a, GET, GET, GET',
    applied: 1,
    ...DONE,
  },
  ...each(LOGIN_ANSWERS, (name, answer) => ({
    rule: `a 303 to a login URL that answers ${name} proves nothing`,
    options: { auth: () => undefined, retry: false },
    play: [seeOther('/login'), answer, answer],
    saw: name.startsWith('401') ? 'POST a, GET, GET' : 'POST a, GET',
    applied: 0,
    ...IN_DOUBT,
    again: [{ saw: 'POST a', applied: 1, ...DONE }],
  })),
  {
    rule: 'a login URL that welcomes the renewed credentials proves nothing to the store',
    play: [seeOther('/login'), reply(401), reply(200, { signedIn: true })],
    saw: 'POST a, GET, GET',
    applied: 0,
    got: { call: 'success', intent: 'success', entry: 'unknown' },
    kept: IN_DOUBT.kept,
    again: [{ saw: 'POST a', applied: 1, ...DONE }],
  },
  {
    rule: "a 303 that leads on to another origin's login page proves nothing",
    method: 'PUT',
    options: RETRIES,
    play: [seeOther('/login'), reply(302, undefined, { location: 'https://id.test/' }), htmlPage()],
    saw: 'PUT a, GET, GET',
    applied: 0,
    ...IN_DOUBT,
  },
  {
    rule: 'a real 303 whose target is missing leaves doubt, which the same key settles',
    play: [after(handled, seeOther('orders/1')), reply(404)],
    saw: 'POST a, GET',
    applied: 1,
    ...IN_DOUBT,
    again: [{ saw: 'POST a', applied: 1, ...DONE }],
  },
  {
    rule: "a 404 from the target of a DELETE's 303 is not the mark of that DELETE",
    method: 'DELETE',
    options: RETRIES,
    play: [reset, seeOther('/login'), reply(404)],
    saw: 'DELETE a, DELETE a, GET',
    applied: 0,
    ...IN_DOUBT,
  },
  {
    rule: "redirect: 'manual' hands a 303 to a caller, and proves nothing to the store",
    options: { redirect: 'manual' },
    play: [seeOther('/login'), reply(406)],
    saw: 'POST a',
    applied: 0,
    got: { call: 'success', intent: 'success', entry: 'unknown' },
    kept: IN_DOUBT.kept,
    again: [{ saw: 'POST a', applied: 1, ...DONE }],
  },
  ...[302, 307].map((status) => ({
    rule: `redirect: 'manual' does not resolve a write's ${status}`,
    options: { redirect: 'manual' },
    play: [reply(status, undefined, { location: 'https://id.test/' })],
    saw: 'POST a',
    applied: 0,
    ...IN_DOUBT,
  })),
  ...['POST', 'PATCH', 'PUT', 'DELETE'].map((method) => ({
    rule: `a 304 to a ${method} is no success`,
    method,
    options: RETRIES,
    play: [reply(304)],
    saw: `${method} a`,
    applied: 0,
    ...PARKED_IN_DOUBT,
    error: problem(304),
  })),
];

const REFUSALS: Rule[] = [
  ...[200, 201, 202].map((status) => ({
    rule: `isRefusal makes a ${status} a refusal, and the next try a new write`,
    options: { ...OK_FALSE, ...RETRIES },
    play: [declined(status, { ok: false })],
    saw: 'POST a',
    applied: 0,
    ...REFUSED,
    error: { ...problem(status), body: { ok: false } },
    again: [{ saw: 'POST b', applied: 1, ...DONE }],
  })),
  {
    rule: 'a 2xx that isRefusal takes for a 500 may have been applied',
    options: { isRefusal: ({ error }) => error && 500 },
    play: [after(handled, reply(200, { error: 'internal' }))],
    saw: 'POST a',
    applied: 1,
    ...IN_DOUBT,
    again: [{ saw: 'POST a', applied: 1, ...DONE }],
  },
  {
    rule: 'a 2xx that isRefusal takes for a 429 is put off',
    options: { isRefusal: ({ error }) => error && 429 },
    play: [reply(200, { error: 'slow down' })],
    saw: 'POST a',
    applied: 0,
    ...PUT_OFF,
  },
  {
    rule: 'a refusal whose body is cut short is asked for again',
    options: RETRIES,
    waits: true,
    play: [after(declined(402, { type: 'urn:declined' }), partBody(402, 'breaks'))],
    saw: 'POST a, POST a',
    applied: 0,
    ...REFUSED,
    error: { type: 'urn:declined' },
  },
  {
    rule: 'a refusal whose body is always cut short is still the end',
    options: RETRIES,
    waits: true,
    play: Array(99).fill(partBody(413, 'breaks')),
    saw: 'POST a, POST a',
    applied: 0,
    ...REFUSED,
  },
  {
    rule: 'isRefusal lets any other success through',
    options: OK_FALSE,
    saw: 'POST a',
    applied: 1,
    ...DONE,
  },
  {
    rule: 'a replayed 2xx refusal ends the doubt',
    options: { ...OK_FALSE, ...RETRIES },
    play: [lost(declined(200, { ok: false }))],
    saw: 'POST a, POST a',
    applied: 0,
    ...REFUSED,
  },
  {
    rule: 'a 2xx refusal that is no replay does not end the doubt',
    options: { ...OK_FALSE, ...RETRIES },
    play: [lost(), reply(200, { ok: false }), reply(200, { ok: false })],
    saw: { call: 'POST a, POST a', intent: 'POST a, POST a', entry: 'POST a, POST a, POST a' },
    applied: 1,
    ...PARKED_IN_DOUBT,
  },
  {
    rule: 'with isRefusal, a 2xx that is cut short proves nothing',
    options: OK_FALSE,
    play: [after(declined(200, { ok: false }), partBody(200, 'breaks'))],
    saw: 'POST a',
    applied: 0,
    ...IN_DOUBT,
    again: [{ saw: 'POST a', applied: 0, ...REFUSED }],
  },
  {
    rule: 'an isRefusal that throws proves nothing',
    options: { isRefusal: (data) => data.result.failed },
    saw: 'POST a',
    applied: 1,
    ...IN_DOUBT,
  },
  {
    rule: "a 2xx refusal from a 303's target proves nothing",
    options: OK_FALSE,
    play: [seeOther('/login'), reply(200, { ok: false })],
    saw: 'POST a, GET',
    applied: 0,
    ...IN_DOUBT,
  },
  ...each(
    {
      'a 401': [reply(401), {}],
      'a 403 that refreshWhen names': [staleToken, CSRF],
      'a 2xx refusal that refreshWhen names': [
        reply(200, { ok: false, type: 'csrf' }),
        { ...CSRF, ...OK_FALSE },
      ],
    },
    (name, [refusal, options]) => [
      {
        rule: `${name} renews the credentials, even with retries off`,
        options,
        play: [refusal],
        saw: 'POST a, POST a',
        applied: 1,
        ...DONE,
      },
      {
        rule: `${name} renews them only once, and parks nothing`,
        options: { ...options, ...RETRIES },
        play: [refusal, refusal],
        saw: 'POST a, POST a',
        applied: 0,
        ...PUT_OFF,
      },
    ],
  ),
  {
    rule: 'a 403 that refreshWhen does not name is a refusal',
    options: CSRF,
    play: [reply(403, { type: 'forbidden' })],
    saw: 'POST a',
    applied: 0,
    ...REFUSED,
  },
  {
    rule: 'outside a browser a 429 leaves no doubt, and so no key to expire',
    play: [reply(429)],
    saw: 'POST a',
    applied: 0,
    ...PUT_OFF,
    again: [{ laterMs: 2 * RETENTION, saw: { intent: 'POST b', entry: 'POST a' }, applied: 1, ...DONE }],
  },
];

/** Each is an answer after which an entry goes out again unasked, with how many requests it takes. */
const PASSING_REFUSALS = {
  '401': [reply(401), 2],
  '403 that refreshWhen names': [staleToken, 2],
  '429': [reply(429), 1],
  '403 that names a wait': [reply(403, {}, { 'retry-after': '5' }), 1],
  '408': [reply(408), 1],
};

const FINAL_REFUSALS = {
  '403': reply(403),
  '400': reply(400),
  '422': reply(422),
  '2xx refusal': reply(200, { ok: false }),
};

const HIDDEN_COPIES: Rule[] = [
  { rule: 'a hidden copy gets the replay', play: [copied()], saw: 'POST a, POST a', applied: 1, ...DONE },
  {
    rule: 'an answer that the browser hides is no refusal',
    options: { mode: 'no-cors', redirect: 'follow' },
    play: [after(handled, opaque)],
    saw: 'POST a',
    applied: 1,
    ...PARKED_IN_DOUBT,
  },
  ...each(PASSING_REFUSALS, (name, [refusal, times]) => {
    const first = {
      options: CSRF,
      play: [copied(), ...Array(times).fill(refusal)],
      saw: `POST a${', POST a'.repeat(times)}`,
      applied: 1,
      ...IN_DOUBT,
    };
    return [
      {
        rule: `a ${name} is doubt, which the same key settles`,
        ...first,
        again: [{ saw: 'POST a', applied: 1, ...DONE }],
      },
      {
        rule: `a ${name} is doubt, so the write is held back past the retention`,
        ...first,
        again: [{ laterMs: RETENTION, applied: 1, ...EXPIRED }],
      },
    ];
  }),
  ...each(FINAL_REFUSALS, (name, refusal) => ({
    rule: `after a ${name} the same request keeps its key`,
    options: OK_FALSE,
    play: [copied(), refusal],
    saw: 'POST a, POST a',
    applied: 1,
    ...REFUSED,
    again: [
      { play: [refusal], saw: 'POST a', applied: 1, ...REFUSED },
      { saw: 'POST a', applied: 1, ...DONE },
    ],
  })),
  {
    rule: 'the key is also kept when the renewed request gets a refusal of its own',
    play: [copied(), reply(401), reply(403)],
    saw: 'POST a, POST a, POST a',
    applied: 1,
    ...REFUSED,
    again: [{ saw: 'POST a', applied: 1, ...DONE }],
  },
  {
    rule: 'a refusal that retry.when leaves pending is doubt, since nobody is asked before it goes again',
    options: { retry: { limit: 0, when: () => true } },
    ways: ['entry'],
    play: [copied(), reply(403)],
    saw: 'POST a, POST a',
    applied: 1,
    ...IN_DOUBT,
    again: [{ laterMs: RETENTION, applied: 1, ...EXPIRED }],
  },
  {
    rule: 'after a refusal a different request gets a new key',
    play: [declined(422)],
    saw: 'POST a',
    applied: 0,
    ...REFUSED,
    again: [{ json: { amount: 2 }, saw: 'POST b', applied: 1, ...DONE }],
  },
  {
    rule: 'when the refusal is replayed, the write goes on under a new key',
    play: [declined()],
    saw: 'POST a',
    applied: 0,
    ...REFUSED,
    again: [
      {
        play: [handled, declined()],
        saw: 'POST a, POST b',
        applied: 0,
        ...REFUSED,
        error: { replayed: false },
      },
      { saw: 'POST b, POST c', applied: 1, ...DONE },
    ],
  },
  {
    rule: 'the new key is the one that is kept if its answer is lost',
    play: [declined()],
    saw: 'POST a',
    applied: 0,
    ...REFUSED,
    again: [
      { play: [handled, lost()], saw: 'POST a, POST b', applied: 1, ...IN_DOUBT },
      { saw: 'POST b', applied: 1, ...DONE },
    ],
  },
  {
    rule: 'a refusal that the copy got as a replay keeps no key',
    play: [copied(declined())],
    saw: 'POST a, POST a',
    applied: 0,
    ...REFUSED,
    again: [{ saw: 'POST b', applied: 1, ...DONE }],
  },
  {
    rule: 'a kept key does not expire, and counts its age from its next use',
    play: [reply(403)],
    saw: 'POST a',
    applied: 0,
    ...REFUSED,
    again: [
      { laterMs: 2 * RETENTION, ...lostPost },
      { saw: 'POST a', applied: 1, ...DONE },
    ],
  },
  ...['PUT', 'DELETE'].map((method) => ({
    rule: `a 409 to a keyed ${method} may say that the first request is running`,
    method,
    play: [copied(slow(500, () => undefined))],
    saw: {
      call: `${method} a, ${method} a`,
      intent: `${method} a, ${method} a`,
      entry: `${method} a, ${method} a, ${method} a`,
    },
    applied: 0,
    ...IN_DOUBT,
    again: [{ saw: `${method} a`, applied: 1, ...DONE }],
  })),
  ...[
    ['DELETE', 404],
    ['DELETE', 410],
    ['PUT', 409],
    ['PUT', 412],
    ['POST', 409],
    ['PATCH', 412],
  ].map(([method, status]) => ({
    rule: `with no key, a ${status} to a ${method} may be the first request's doing`,
    method,
    ...(/PUT|DELETE/.test(method)
      ? { options: KEY_IN_BODY, ways: ['call', 'entry'] }
      : { options: { idempotency: false }, ways: ['call'] }),
    play: [copied(), reply(status)],
    saw: `${method}, ${method}`,
    applied: 1,
    ...PARKED_IN_DOUBT,
    error: problem(status),
  })),
  {
    rule: 'with no key, a 404 to a PUT is a refusal',
    method: 'PUT',
    options: KEY_IN_BODY,
    ways: ['call', 'entry'],
    play: [reply(404)],
    saw: 'PUT',
    applied: 0,
    ...REFUSED,
  },
].map((rule) => ({ ...rule, browser: true }));

export const RULES = {
  'keys on PUT and DELETE': KEYS,
  "a key's age": KEY_AGE,
  redirects: REDIRECTS,
  refusals: REFUSALS,
  'in a browser': HIDDEN_COPIES,
  ...RECONCILE_RULES,
};
