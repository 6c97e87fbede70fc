import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { readResetMs, readWaitMs } from '../../src/policy/wait.js';

const NOW = Date.UTC(2030, 10, 6, 8, 49, 0);
const RUNS = { seed: 1, numRuns: 300 };

const reader = (headers) => (name) => headers[name] ?? null;
const waitOf = (headers, now = NOW) => readWaitMs(reader(headers), now);
const imfDate = (at) => new Date(at).toUTCString();

/** The three spellings of RFC 9110 §5.6.7. */
function httpDates(at) {
  const [weekday, day, month, year, time] = imfDate(at).replace(',', '').split(' ');
  const longWeekday = ['Sun', 'Mon', 'Tues', 'Wednes', 'Thurs', 'Fri', 'Satur'][new Date(at).getUTCDay()];
  return [
    imfDate(at),
    `${longWeekday}day, ${day}-${month}-${year.slice(2)} ${time} GMT`,
    `${weekday} ${month} ${day.replace(/^0/, ' ')} ${time} ${year}`,
  ];
}

const seconds = fc.nat(10_000_000);
const instant = fc.integer({ min: 1_600_000_000, max: 2_400_000_000 }).map((epoch) => epoch * 1000);

afterEach(() => vi.unstubAllEnvs());

test.each([
  [{}, undefined],
  [{ 'retry-after': '0' }, 0],
  [{ 'retry-after': '0.503' }, 503],
  [{ 'retry-after': '5, 7' }, 7000],
  [{ 'retry-after': '99999999999' }, 99_999_999_999_000],
  [{ 'retry-after': 'Wed, 06 Nov 2030 08:48:00 GMT' }, 0],
  [{ 'retry-after': 'Wed, 06 Nov 2030 08:49:37 GMT', date: 'yesterday' }, 37_000],
  [{ 'retry-after-ms': '20', 'retry-after': '1' }, 20],
  [{ 'retry-after-ms': 'soon', 'retry-after': '1' }, 1000],
  [{ 'retry-after': '1', ratelimit: '"default";r=0;t=30' }, 1000],
  [{ 'retry-after': 'soon', ratelimit: '"default";r=0;t=30' }, 30_000],
  [{ ratelimit: '"default";r=0' }, undefined],
  [{ ratelimit: '"default";r=0;t=-1' }, undefined],
  [{ ratelimit: '"default;r=0;t=30' }, undefined],
  [{ 'ratelimit-policy': '"burst";q=100;w=60' }, undefined],
  [{ 'x-ratelimit-reset': '30' }, undefined],
  [{ 'x-ratelimit-remaining': '', 'x-ratelimit-reset': '30' }, undefined],
])('%j asks for a wait of %s', (headers, expected) => {
  expect(waitOf(headers)).toBe(expected);
});

test.each([
  [429, { 'ratelimit-reset': '30' }, 30_000],
  [429, { 'rate-limit-reset': '30' }, 30_000],
  [429, { 'x-ratelimit-reset': `${NOW / 1000 + 30}` }, 30_000],
  [429, { 'x-rate-limit-reset': '30', 'x-rate-limit-remaining': '' }, 30_000],
  [429, { 'x-ratelimit-reset': '99', 'x-ratelimit-reset-after': '1.5' }, 1500],
  [429, { ratelimit: '"default";t=30' }, 30_000],
  [429, { ratelimit: 'limit=100, reset=30' }, 30_000],
  [429, { 'ratelimit-reset': '30', 'retry-after': '2' }, 2000],
  [429, { 'x-ratelimit-reset': '3600', 'x-ratelimit-remaining': '4000' }, undefined],
  [429, { ratelimit: 'limit=100, remaining=5, reset=30' }, undefined],
  [503, { 'ratelimit-reset': '30' }, undefined],
  [429, { 'x-ms-retry-after-ms': '1500' }, 1500],
  [429, { 'x-ratelimit-remaining-tokens': '0', 'x-ratelimit-reset-tokens': '6m0s' }, 360_000],
  [429, { 'x-ratelimit-remaining-requests': '0', 'x-ratelimit-reset-requests': '20ms' }, 20],
  [429, { 'x-ratelimit-remaining-requests': '0', 'x-ratelimit-reset-requests': '1h1m7.5s' }, 3_667_500],
  [429, { 'x-ratelimit-remaining-tokens': '9', 'x-ratelimit-reset-tokens': '6m0s' }, undefined],
  [429, { 'x-ratelimit-remaining-tokens': '0', 'x-ratelimit-reset-tokens': '6 minutes' }, undefined],
  [429, { 'anthropic-ratelimit-tokens-reset': new Date(NOW + 30_000).toISOString() }, 30_000],
  [429, { ratelimit: '"default";a=0;w=30' }, 30_000],
  [429, { ratelimit: '"burst";a=5;w=1, "day";a=0;w=600' }, 600_000],
  [429, { ratelimit: '"default";a=5;w=30' }, undefined],
])('a %i with %j asks for a wait of %s', (status, headers, expected) => {
  expect(readWaitMs(reader(headers), NOW, status)).toBe(expected);
});

test.each(['', '-1', '+1', '1e3', '0x10', '1.', '5 s', '5,', 'NaN', 'Infinity', '2030-11-07', 'May 5 2031'])(
  'Retry-After: %j counts as absent',
  (value) => {
    expect(waitOf({ 'retry-after': value })).toBeUndefined();
  },
);

describe('for any value', () => {
  test('Retry-After is seconds, and retry-after-ms is milliseconds', () => {
    const property = fc.property(seconds, (ms) => {
      expect(waitOf({ 'retry-after': `${ms / 1000}` })).toBe(ms);
      expect(waitOf({ 'retry-after-ms': `${ms}` })).toBe(ms);
    });
    fc.assert(property, RUNS);
  });

  test.each(['UTC', 'America/Los_Angeles', 'Asia/Kolkata'])(
    'a date in each spelling is read against Date, whatever our clock says in %s',
    (zone) => {
      vi.stubEnv('TZ', zone);
      const spelling = fc.nat(2);
      const property = fc.property(instant, instant, seconds, spelling, spelling, (at, now, wait, a, b) => {
        const retryAfter = httpDates(at + wait * 1000)[a];
        expect(waitOf({ 'retry-after': retryAfter, date: httpDates(at)[b] }, now)).toBe(wait * 1000);
        expect(waitOf({ 'retry-after': retryAfter }, at)).toBe(wait * 1000);
      });
      fc.assert(property, RUNS);
    },
  );

  test('RateLimit gives the latest reset among the spent policies, whatever they are named', () => {
    const name = fc.oneof(fc.string(), fc.constantFrom(';r=0;t=9', '", "x";r=0;t=9', '\\'));
    const policy = fc.record({ name, r: fc.nat(2), t: seconds, swapped: fc.boolean() });
    const property = fc.property(fc.array(policy), (policies) => {
      const items = policies.map(({ name, r, t, swapped }) =>
        [JSON.stringify(name), ...(swapped ? [`t=${t}`, 'pk=:cj0w:', `r=${r}`] : [`r=${r}`, `t=${t}`])].join(
          ';',
        ),
      );
      const spent = policies.filter(({ r }) => r === 0).map(({ t }) => t * 1000);
      expect(waitOf({ ratelimit: items.join(', ') })).toBe(spent.length > 0 ? Math.max(...spent) : undefined);
    });
    fc.assert(property, RUNS);
  });

  test('the older RateLimit dictionary gives its reset once nothing remains', () => {
    const property = fc.property(fc.nat(2), seconds, (remaining, reset) => {
      const ratelimit = `limit=100, remaining=${remaining}, reset=${reset}`;
      expect(waitOf({ ratelimit })).toBe(remaining === 0 ? reset * 1000 : undefined);
    });
    fc.assert(property, RUNS);
  });

  test('a reset header may be seconds, epoch seconds, epoch milliseconds or a date', () => {
    const prefix = fc.constantFrom('ratelimit', 'x-ratelimit', 'x-rate-limit');
    const property = fc.property(prefix, instant, seconds, fc.nat(2), (prefix, at, wait, remaining) => {
      const resetAt = at + wait * 1000;
      for (const reset of [
        wait,
        resetAt / 1000,
        resetAt,
        imfDate(resetAt),
        new Date(resetAt).toISOString(),
      ]) {
        const headers = { [`${prefix}-remaining`]: `${remaining}`, [`${prefix}-reset`]: `${reset}` };
        const read = readResetMs(reader({ ...headers, date: imfDate(at) }), NOW);
        expect(read).toBe(remaining === 0 ? wait * 1000 : undefined);
      }
    });
    fc.assert(property, RUNS);
  });

  test('nonsense gives no wait or a wait of 0 or more, and never throws', () => {
    const pieces = ['0', '17', '.', ',', ';', ' ', '"', '\\', '-', ':', 'r=0', 't=', 'GMT', '08:49', 'Nov'];
    const value = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...pieces) }));
    const names = ['retry-after', 'retry-after-ms', 'ratelimit', 'date', 'x-ratelimit-reset'];
    const property = fc.property(fc.dictionary(fc.constantFrom(...names), value), (headers) => {
      expect(waitOf({ ...headers, 'x-ratelimit-remaining': '0' }) ?? 0).toBeGreaterThanOrEqual(0);
    });
    fc.assert(property, { ...RUNS, numRuns: 2000 });
  });
});

test('a header with more values than a function takes arguments is still read', () => {
  expect(waitOf({ 'retry-after': `${'1,'.repeat(200_000)}2` })).toBe(2000);
});
