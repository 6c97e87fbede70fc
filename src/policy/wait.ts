/** Reads one header of a response. Takes a lower-case name. */
export type HeaderReader = (name: string) => string | null;

/** The prefixes of a pair of headers that end in `-remaining` and `-reset`. */
const PAIRS = [
  'ratelimit',
  'rate-limit',
  'x-ratelimit',
  'x-rate-limit',
  ...['requests', 'tokens', 'input-tokens', 'output-tokens'].map((unit) => `anthropic-ratelimit-${unit}`),
];

const UNITS_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** How long a response asks us to wait, in milliseconds. A malformed header counts as absent. */
export function readWaitMs(header: HeaderReader, now: number, status?: number): number | undefined {
  const retryAfter = header('retry-after');
  return (
    parseAmount(header('retry-after-ms'), 1) ??
    parseAmount(header('x-ms-retry-after-ms'), 1) ??
    parseAmount(retryAfter, 1000) ??
    until(parseDate(retryAfter), header, now) ??
    readResetMs(header, now, status)
  );
}

/**
 * The time until a spent rate limit resets, or `undefined` if none is spent. A limit is spent when nothing
 * of it remains, or when a 429 names it without saying what remains.
 */
export function readResetMs(header: HeaderReader, now: number, status?: number): number | undefined {
  // Policy names are quoted strings, which may hold anything.
  const draft = header('ratelimit')?.replace(/"(\\.|[^"\\])*"?/g, '') ?? '';
  const parameter = (text: string, name: string) =>
    text.match(RegExp(`(?:^|[;,]) *${name}=([^;,]*)`, 'i'))?.[1];
  const limits = [
    // The IETF draft has renamed `r` and `t` to `a` and `w`. With no `a`, a `w` is only a policy's window.
    ...draft.split(',').map((item) => {
      const available = parameter(item, 'a');
      return available ? [available, parameter(item, 'w')] : [parameter(item, 'r'), parameter(item, 't')];
    }),
    [parameter(draft, 'remaining'), parameter(draft, 'reset')],
    ...PAIRS.map((name) => [
      header(`${name}-remaining`),
      header(`${name}-reset-after`) ?? header(`${name}-reset`),
    ]),
    ...['requests', 'tokens'].map((unit) => [
      header(`x-ratelimit-remaining-${unit}`),
      header(`x-ratelimit-reset-${unit}`),
    ]),
  ];
  const waits = limits.flatMap(([remaining, reset]) => {
    const left = parseAmount(remaining, 1);
    const spent = left === undefined ? status === 429 : left === 0;
    return spent ? (parseReset(reset, header, now) ?? []) : [];
  });
  return waits.length > 0 ? longest(waits) : undefined;
}

/** Servers write a reset as seconds from now, epoch seconds, epoch milliseconds, a duration or a date. */
function parseReset(value: string | null | undefined, header: HeaderReader, now: number): number | undefined {
  const ms = parseAmount(value, 1000);
  if (ms === undefined) return parseDuration(value) ?? until(parseDate(value), header, now);
  return ms < 1e12 ? ms : until(ms < 1e15 ? ms : ms / 1000, header, now);
}

/** Servers send fractions, and sometimes the header twice. The larger value is the safe one. */
function parseAmount(value: string | null | undefined, unit: number): number | undefined {
  const parts = value?.split(',');
  if (!parts?.every((part) => /^ *\d+(\.\d+)? *$/.test(part))) return undefined;
  return Math.round(longest(parts.map(Number)) * unit);
}

/** As Go prints one: `20ms`, `7.5s`, `1h6m0s`. */
function parseDuration(value: string | null | undefined): number | undefined {
  let totalMs = 0;
  const rest = value?.trim().replace(/(\d+(?:\.\d+)?)(ms|s|m|h)/gy, (_, amount: string, unit: string) => {
    totalMs += Number(amount) * (UNITS_MS[unit] ?? 0);
    return '';
  });
  return value?.trim() && !rest ? Math.round(totalMs) : undefined;
}

/** Spreading a very long header into `Math.max` would overflow the stack. */
function longest(waits: number[]): number {
  return waits.reduce((a, b) => Math.max(a, b));
}

/** `Date.parse` alone would read "1.5" as a day in 2001, and asctime (RFC 9110 §5.6.7) as local time. */
function parseDate(value: string | null | undefined): number | undefined {
  const zoned = value?.replace(/:\d\d \d{4}$/, '$& GMT') ?? '';
  return (/\d:\d\d[\d.: ]{0,15}(GMT|UTC|Z|[+-]\d\d:?\d\d)$/i.test(zoned) && Date.parse(zoned)) || undefined;
}

/** Measured on the server's clock where it shows one, since ours may be wrong. */
function until(at: number | undefined, header: HeaderReader, now: number): number | undefined {
  return at && Math.max(0, at - (parseDate(header('date')) ?? now));
}
