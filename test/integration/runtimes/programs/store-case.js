import { storeContract } from '../../../stores/contract.js';

/** Runs one case of the store contract where vitest cannot go. Rejects if it fails. */
export async function runStoreCase(name, open) {
  await storeContract.find((candidate) => candidate.name === name).run({ expect, open });
}

function expect(actual) {
  const insist = (holds, expected) => {
    if (!holds) throw new Error(`Expected ${spell(expected)}, got ${spell(actual)}.`);
  };
  return {
    toBe: (expected) => insist(Object.is(actual, expected), expected),
    toEqual: (expected) => insist(spell(actual) === spell(expected), expected),
  };
}

/** Equal values get the same text. As in vitest, the order of members and undefined ones do not count. */
function spell(value) {
  if (value instanceof Uint8Array) return `bytes(${value.join()})`;
  if (Array.isArray(value)) return `[${value.map(spell)}]`;
  if (value instanceof Set || value instanceof Map) return `collection${spell([...value])}`;
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value !== 'object' || value === null) return String(value);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([name, member]) => `${name}:${spell(member)}`).sort()}}`;
}
