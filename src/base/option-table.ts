import type { Rule } from './checks.js';

/** What is known of one option at run time. */
export interface Option<Given = never, Held = unknown> {
  readonly rule: Rule;
  readonly default?: Held;
  /** Merges a value with the client's. Without this, the value replaces the client's. */
  merge?(outer: Held, given: Given, isCall: boolean): Held;
}

/**
 * A check for each of `Options`, and a default for each that `Defaults` says is always set. An option
 * that lacks either does not compile.
 */
export type OptionTable<Options, Defaults = unknown> = {
  readonly [Name in keyof Options]-?: Name extends keyof Defaults
    ? Option<NonNullable<Options[Name]>, Defaults[Name]> & { readonly default: Defaults[Name] }
    : Omit<Option<NonNullable<Options[Name]>, Options[Name]>, 'default'>;
};

export type AnyOptionTable = Readonly<Record<string, Option>>;

/** Options once their defaults have been filled in. */
export type Resolved<Options, Defaults> = Omit<Options, keyof Defaults> & Defaults;

export function defaultsOf<Options, Defaults>(table: OptionTable<Options, Defaults>): Defaults {
  const options = Object.entries(table as AnyOptionTable).filter(([, option]) => 'default' in option);
  return Object.fromEntries(options.map(([name, option]) => [name, option.default])) as Defaults;
}

export function rulesOf(table: AnyOptionTable): Record<string, Rule> {
  return Object.fromEntries(Object.entries(table).map(([name, { rule }]) => [name, rule]));
}
