import { expect, test } from 'vitest';
import { stateOf, transition } from '../../../src/features/outbox/entry/state.js';
import { afterChange } from '../../../src/stores/records.js';

const NOW = 1000;
const TERMS = { now: NOW, nonce: 'new', leaseMs: 60 };
const record = '{"version":1,"method":"PUT","route":"a","target":"a","headers":{},"bodyKind":"none"}';
const base = {
  owner: 'o',
  id: 'a',
  lane: null,
  record,
  reason: null,
  attempts: 1,
  doubtAt: null,
  addedAt: 100,
};

const ENTRIES = {
  queued: { ...base, token: 'old', dueAt: 200 },
  'backing-off': { ...base, token: 'backoff:1200:old', dueAt: 1500 },
  claimed: { ...base, token: 'claim:old', dueAt: 1030, attempts: 2, doubtAt: 970 },
  reporting: { ...base, token: 'claim:old', dueAt: 1030, reason: 'rejected' },
  unreported: { ...base, token: 'backoff:0:old', dueAt: 1500, reason: 'rejected' },
  parked: { ...base, token: 'old', dueAt: null, reason: 'rejected' },
};

const EVENTS = {
  rewrite: { type: 'rewrite', revision: { attempts: 1, doubtAt: null } },
  release: { type: 'release', unclaimed: { ...base, dueAt: 200 } },
  schedule: { type: 'schedule', at: 5000, revision: { attempts: 1, doubtAt: null } },
  'back-off': { type: 'back-off', delayMs: 500, askedMs: 200 },
  park: { type: 'park', reason: 'expired', reports: false },
  'park and report': { type: 'park', reason: 'expired', reports: true },
  report: { type: 'report' },
  'fail-report': { type: 'fail-report', delayMs: 500 },
  hurry: { type: 'hurry', at: NOW },
  update: { type: 'update' },
  'update runAt': { type: 'update', at: NOW },
  revive: { type: 'revive' },
  'revive later': { type: 'revive', at: 5000 },
};

/** From a state, by an event, to a state and what is stored. Every other pair is refused. */
const TABLE = [
  ['queued', 'hurry', 'queued', { token: 'old', dueAt: NOW }],
  ['queued', 'update', 'queued', { token: 'new', dueAt: 200 }],
  ['queued', 'update runAt', 'queued', { token: 'new', dueAt: NOW }],
  ['backing-off', 'hurry', 'backing-off', { dueAt: NOW }],
  ['backing-off', 'update', 'backing-off', { token: 'backoff:1200:new', dueAt: 1500 }],
  ['backing-off', 'update runAt', 'backing-off', { token: 'backoff:1200:new', dueAt: 1200 }],
  ['claimed', 'rewrite', 'claimed', { token: 'claim:old', dueAt: 1060, attempts: 2, doubtAt: NOW }],
  ['claimed', 'release', 'queued', { token: 'new', dueAt: 200, attempts: 1, doubtAt: null }],
  ['claimed', 'schedule', 'queued', { token: 'new', dueAt: 5000, attempts: 1, doubtAt: null }],
  ['claimed', 'back-off', 'backing-off', { token: 'backoff:1200:new', dueAt: 1500, doubtAt: 970 }],
  ['claimed', 'park', 'parked', { token: 'new', dueAt: null, reason: 'expired', doubtAt: 970 }],
  ['claimed', 'park and report', 'reporting', { token: 'claim:old', dueAt: 1060, reason: 'expired' }],
  ['claimed', 'hurry', 'claimed', { token: 'claim:old', dueAt: 1060, doubtAt: 970 }],
  ['reporting', 'release', 'unreported', { token: 'new', dueAt: 200 }],
  ['reporting', 'report', 'parked', { token: 'new', dueAt: null }],
  ['reporting', 'fail-report', 'unreported', { token: 'backoff:0:new', dueAt: 1500 }],
  ['reporting', 'hurry', 'reporting', { dueAt: 1060 }],
  ['reporting', 'update', 'parked', { token: 'new' }],
  ['reporting', 'update runAt', 'parked', { token: 'new' }],
  ['reporting', 'revive', 'queued', { token: 'new', dueAt: NOW }],
  ['reporting', 'revive later', 'queued', { dueAt: 5000 }],
  ['unreported', 'hurry', 'unreported', { dueAt: NOW }],
  ['unreported', 'update', 'unreported', { dueAt: 1500 }],
  ['unreported', 'update runAt', 'unreported', { dueAt: 1500 }],
  ['unreported', 'revive', 'queued', { token: 'new', dueAt: NOW }],
  ['unreported', 'revive later', 'queued', { dueAt: 5000 }],
  ['parked', 'update', 'parked', { token: 'new', dueAt: null }],
  ['parked', 'update runAt', 'parked', { token: 'new', dueAt: null }],
  ['parked', 'revive', 'queued', { token: 'new', dueAt: NOW }],
  ['parked', 'revive later', 'queued', { dueAt: 5000 }],
];

test.each(TABLE)('%s, on %s, is %s', (from, event, to, stored) => {
  const entry = ENTRIES[from];
  const next = { ...entry, ...afterChange(transition(entry, EVENTS[event], TERMS), true, NOW) };
  expect({ from: stateOf(entry), to: stateOf(next), ...next }).toMatchObject({ from, to, record, ...stored });
});

test('no other event is allowed in any state', () => {
  const allowed = Object.entries(ENTRIES).flatMap(([state, entry]) =>
    Object.keys(EVENTS).flatMap((name) =>
      transition(entry, EVENTS[name], TERMS) ? `${state}: ${name}` : [],
    ),
  );
  expect(allowed.sort()).toEqual(TABLE.map(([state, name]) => `${state}: ${name}`).sort());
});

test.each([
  ['is in doubt', { doubtAt: 500 }],
  ['cannot be read', { record: '{' }],
])('an entry that %s is not updated', (_name, facts) => {
  expect(transition({ ...ENTRIES.queued, ...facts }, EVENTS.update, TERMS)).toBeUndefined();
});
