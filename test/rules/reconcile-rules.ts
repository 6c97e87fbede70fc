import { partBody, socketError, stall } from '../support/fakes.js';
import { reply } from '../support/mock-api.js';
import { DONE, each, IN_DOUBT, RETRIES, type Rule } from './rule.js';
import { after, crashes, declined, handled, late, lost, RETENTION, reset, wait } from './server.js';

const WITHIN = 5000;

const NO_KEY = { options: { idempotency: false, ...RETRIES }, ways: ['call', 'entry'], waits: true };
const UNCONFIRMED = { got: 'unknown', kept: { call: 'nothing', intent: 'pending', entry: 'unconfirmed' } };

const NOT_APPLIED: Rule[] = [
  ...each({ 'never left': socketError('ECONNREFUSED'), 'met a rate limit': reply(429) }, (name, step) => [
    {
      rule: `a write that ${name} goes again with retry.notApplied, which the outbox implies`,
      ...NO_KEY,
      options: { idempotency: false, retry: { ...RETRIES.retry, notApplied: true } },
      play: [step],
      saw: 'POST, POST',
      applied: 1,
      ...DONE,
    },
    {
      rule: `by default a write that ${name} goes again only as an entry`,
      ...NO_KEY,
      play: [step],
      saw: { call: 'POST', entry: 'POST, POST' },
      applied: { call: 0, entry: 1 },
      got: { call: 'not-applied', entry: 'success' },
      kept: 'nothing',
    },
    {
      rule: `with reconcile a write that ${name} goes again unchecked`,
      ...NO_KEY,
      reconcile: { within: WITHIN, check: () => ({ outcome: 'applied' }) },
      play: [step],
      saw: 'POST, POST',
      applied: 1,
      ...DONE,
    },
  ]),
  ...['POST', 'PATCH'].map((method) => ({
    rule: `with no reconcile a ${method} in doubt never goes again`,
    ...NO_KEY,
    options: { idempotency: false, retry: { ...RETRIES.retry, notApplied: true } },
    method,
    play: [reply(429), lost()],
    saw: `${method}, ${method}`,
    applied: 1,
    ...UNCONFIRMED,
    again: [{ saw: '', applied: 1, ...UNCONFIRMED }],
  })),
];

/** Each way of getting beyond a replay, as a rule for a write that was or was not applied. */
const CAUSES = {
  'with no key': (applies: boolean, resent: boolean, ending: object) => ({
    ...NO_KEY,
    play: [applies ? lost() : reset],
    saw: resent ? 'POST, POST' : 'POST',
    ...ending,
  }),
  'whose 500 is replayed': (applies: boolean, resent: boolean, ending: object) => ({
    options: RETRIES,
    waits: true,
    play: [applies ? crashes : declined(500)],
    saw: resent ? 'POST a, POST a, POST b' : 'POST a, POST a',
    ...ending,
  }),
  'whose key has expired': (applies: boolean, resent: boolean, ending: object) => ({
    ways: ['intent', 'entry'],
    options: { retry: { ...RETRIES.retry, limit: 1 } },
    play: [applies ? lost() : reset, ...Array(9).fill(reset)],
    saw: 'POST a, POST a',
    applied: Number(applies),
    ...IN_DOUBT,
    again: [{ laterMs: RETENTION, waits: true, saw: resent ? 'POST b' : '', ...ending }],
  }),
};

const CANNOT_TELL = {
  throws: () => Promise.reject(new Error('The search is down.')),
  hangs: stall,
  'gives nothing': () => undefined,
  'gives another word': () => ({ outcome: 'missing' }),
};

const CHECKS: Rule[] = each(CAUSES, (cause, ruleOf) => [
  {
    rule: `a write ${cause} that the check finds is done`,
    reconcile: { within: WITHIN },
    ...ruleOf(true, false, { applied: 1, ...DONE }),
  },
  {
    rule: `a write ${cause} that is missing once within has passed is made again`,
    reconcile: { within: WITHIN },
    ...ruleOf(false, true, { applied: 1, ...DONE }),
  },
  {
    rule: `a write ${cause} that the search shows only as within ends is not made again`,
    reconcile: { within: WITHIN, lagMs: WITHIN },
    ...ruleOf(true, false, { applied: 1, ...DONE }),
  },
  {
    rule: `a write ${cause} is never taken for missing with no within`,
    reconcile: {},
    ...ruleOf(false, false, { applied: 0, ...UNCONFIRMED }),
  },
  {
    rule: `a write ${cause} is found with no within`,
    reconcile: { lagMs: WITHIN },
    ...ruleOf(true, false, { applied: 1, ...DONE }),
  },
  ...each(CANNOT_TELL, (name, check) => ({
    rule: `a write ${cause} stays in doubt while the check ${name}`,
    reconcile: { within: WITHIN, check },
    ...ruleOf(false, false, { applied: 0, ...UNCONFIRMED }),
  })),
]);

const TIMING: Rule[] = [
  {
    rule: 'a write that lands after its answer was lost is waited for',
    ...NO_KEY,
    reconcile: { within: WITHIN },
    play: [late(WITHIN, reply(504))],
    saw: 'POST',
    applied: 1,
    ...DONE,
  },
  {
    rule: 'within counts from the end of the attempt, and not from its start',
    ...NO_KEY,
    reconcile: { within: WITHIN },
    play: [after(() => wait(2 * WITHIN), late(WITHIN, reset))],
    saw: 'POST',
    applied: 1,
    ...DONE,
  },
  {
    rule: 'within counts to the start of the check, and not to its answer',
    ...NO_KEY,
    reconcile: { within: WITHIN, check: (found) => wait(2 * WITHIN).then(() => found) },
    play: [late(WITHIN, reset)],
    saw: 'POST',
    applied: 1,
    ...DONE,
  },
  {
    rule: 'within counts anew after each attempt in doubt',
    ...NO_KEY,
    reconcile: { within: WITHIN },
    play: [reset, late(WITHIN, reset)],
    saw: 'POST, POST',
    applied: 1,
    ...DONE,
  },
  {
    rule: 'a refusal of the resent write is the end of it',
    ...NO_KEY,
    reconcile: { within: WITHIN },
    play: [reset, reply(422)],
    saw: 'POST, POST',
    applied: 0,
    got: 'not-applied',
    kept: { call: 'nothing', entry: 'rejected' },
  },
  {
    rule: 'a success that was seen is not undone by a check that finds nothing',
    ...NO_KEY,
    reconcile: { within: WITHIN, lagMs: Infinity },
    play: [after(handled, partBody(201, 'breaks'))],
    saw: 'POST',
    applied: 1,
    got: 'applied',
    kept: { call: 'nothing', entry: 'unconfirmed' },
  },
  {
    rule: 'a key that a replay can settle is sent again, and the check is not asked',
    options: RETRIES,
    reconcile: { within: 0, check: () => ({ outcome: 'applied' }) },
    play: [reset],
    saw: 'POST a, POST a',
    applied: 1,
    ...DONE,
  },
  {
    rule: 'a PUT with no key is sent again, and the check is not asked',
    ...NO_KEY,
    method: 'PUT',
    reconcile: { within: 0, check: () => ({ outcome: 'applied' }) },
    play: [reset],
    saw: 'PUT, PUT',
    applied: 1,
    ...DONE,
  },
  {
    rule: "Stripe's word that a 500 will not change is as good as its replay",
    options: RETRIES,
    waits: true,
    reconcile: { within: WITHIN },
    play: [after(declined(500), reply(500, {}, { 'stripe-should-retry': 'false' }))],
    saw: 'POST a, POST b',
    applied: 1,
    ...DONE,
  },
  {
    rule: 'an intent that a check has found gives its data again, by replay or not',
    options: RETRIES,
    ways: ['intent'],
    reconcile: { within: WITHIN },
    play: [crashes],
    saw: 'POST a, POST a',
    applied: 1,
    ...DONE,
    again: [
      { saw: 'POST a', applied: 1, ...DONE },
      { laterMs: 2 * RETENTION, saw: '', applied: 1, ...DONE },
    ],
  },
];

const COVERAGE: Rule[] = [
  ...['PUT', 'DELETE'].flatMap((method) => {
    const covered = { ...NO_KEY, method, reconcile: { within: WITHIN, methods: [method.toLowerCase()] } };
    return [
      { rule: `a covered ${method} whose response is lost is found`, play: [lost()], saw: method },
      {
        rule: `a covered ${method} that lands late is waited for`,
        play: [late(WITHIN, reply(504))],
        saw: method,
      },
      {
        rule: `a covered ${method} that is missing is sent again`,
        play: [reset],
        saw: `${method}, ${method}`,
      },
      { rule: `a covered ${method} is retried after a 429`, play: [reply(429)], saw: `${method}, ${method}` },
    ].map((rule) => ({ ...covered, ...rule, applied: 1, ...DONE }));
  }),
  {
    rule: 'a covered PUT is never repeated while the check cannot tell',
    ...NO_KEY,
    method: 'PUT',
    reconcile: { within: WITHIN, methods: ['PUT'], check: () => undefined },
    play: [lost()],
    saw: 'PUT',
    applied: 1,
    ...UNCONFIRMED,
  },
  {
    rule: 'a covered PUT whose key has expired is checked, and not sent again',
    method: 'PUT',
    reconcile: { within: WITHIN, methods: ['PUT'] },
    ...CAUSES['whose key has expired'](true, false, { applied: 1, ...DONE }),
    saw: 'PUT a, PUT a',
  },
  {
    rule: 'a POST that reconcile.methods leaves out is not checked',
    ...NO_KEY,
    reconcile: { within: WITHIN, methods: ['PUT'] },
    play: [lost()],
    saw: 'POST',
    applied: 1,
    ...UNCONFIRMED,
  },
];

export const RECONCILE_RULES = {
  'which methods a check covers': COVERAGE,
  'with no key': NOT_APPLIED,
  'what a check settles': CHECKS,
  'when a check is asked and believed': TIMING,
};
