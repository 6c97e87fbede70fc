import { describe, expect, test } from 'vitest';
import { readPages } from './manual.js';
import { run } from './printed-code.js';

// A check that accepts another row loses the write, so every check that the manual prints is run here.

const CHECK = /^( +)async check\(.*?^\1\},$/gms;
const checks = readPages().flatMap(({ name, text }) =>
  Array.from(text.matchAll(CHECK), ([code], index) => ({ title: `check ${index + 1} of ${name}`, code })),
);

/** Runs a check against a search that ignores its filter, and always returns `rows`. */
async function ask(code, body, rows) {
  const { reconcile } = await run(
    `const api = { get: async () => ${JSON.stringify(rows)} };`,
    'const tracker = api;',
    `export const reconcile = { ${code} };`,
  );
  return reconcile.check({ route: 'issues', body });
}

test('the manual prints checks', () => {
  expect(checks.length).toBeGreaterThanOrEqual(3);
});

describe.each(checks)('$title', ({ code }) => {
  const others = [{ id: 1 }, { id: 2, reference: 'theirs' }];

  test('finds its own row among others', async () => {
    const mine = { id: 3, reference: 'mine' };
    const result = await ask(code, { reference: 'mine' }, [...others, mine]);
    expect(result).toEqual({ outcome: 'applied', data: mine });
  });

  test('accepts no other row', async () => {
    expect(await ask(code, { reference: 'mine' }, others)).toEqual({ outcome: 'not-applied' });
  });

  test('cannot tell for a write that has no reference', async () => {
    expect(await ask(code, {}, others)).toEqual({ outcome: 'unknown' });
  });
});
