import { isObject, type JsonObject } from './json.js';
import { isSchema } from './schema.js';

/** What an option must be, in words, and the test for it. */
export type Rule = readonly [expected: string, test: (value: unknown) => boolean];

/** A rule for each option. Given the options' type, the compiler notices a missing one. */
export type Rules<Options = JsonObject> = { readonly [Name in keyof Options]-?: Rule };

export const HTTP_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

export const callback: Rule = ['a function', (value) => typeof value === 'function'];
/** For a function whose result is needed at once. A promise would be mistaken for the result. */
export const syncCallback: Rule = [
  'a function that is not async',
  (value) => callback[1](value) && (value as object).constructor.name !== 'AsyncFunction',
];
export const flag: Rule = ['a boolean', (value) => typeof value === 'boolean'];
export const object: Rule = ['an object', isObject];
export const text: Rule = ['a non-empty string', (value) => typeof value === 'string' && value !== ''];
export const token: Rule = ['an HTTP token', (value) => text[1](value) && HTTP_TOKEN.test(value as string)];
export const url: Rule = ['a string or URL', (value) => typeof value === 'string' || value instanceof URL];
export const positive: Rule = ['a number above 0', (value) => typeof value === 'number' && value > 0];
export const amount: Rule = ['a number of 0 or more', (value) => value === 0 || positive[1](value)];
export const count: Rule = [
  'an integer of 0 or more',
  (value) => amount[1](value) && Math.floor(value as number) === value,
];
export const countAbove0: Rule = ['an integer above 0', (value) => value !== 0 && count[1](value)];
export const member: Rule = ['a member name or a function', (value) => text[1](value) || callback[1](value)];
export const schema: Rule = ['a Standard Schema', isSchema];
export const anything: Rule = ['', () => true];

export function oneOf(...choices: string[]): Rule {
  return [`'${choices.join("' or '")}'`, (value) => choices.includes(value as string)];
}

/** Throws for a caller's mistake. */
export function refuse(message: string): never {
  throw new TypeError(message);
}

export function check(name: string, value: unknown, [expected, test]: Rule): void {
  if (test(value)) return;
  // A string or an object may hold a secret, so only its type is shown.
  const shown = typeof value === 'number' || !value ? `${value}` || "''" : typeof value;
  refuse(`${name} must be ${expected}, got ${shown}.`);
}

/** Checks a closed set of options, and returns those that are set. */
export function checkAll<Options extends object>(prefix: string, options: Options, rules: Rules): Options {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    const rule =
      rules[name] ?? refuse(`${prefix}${name} is not an option. Use ${Object.keys(rules).join(', ')}.`);
    check(prefix + name, value, rule);
  }
  return Object.fromEntries(given) as Options;
}
