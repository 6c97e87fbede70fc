import { refuse } from '../../base/checks.js';
import { isObject } from '../../base/json.js';
import { quietly } from '../../base/quietly.js';
import type { ClientSettings } from '../../features/options.js';

/** Two different payloads. The endpoint must accept both. */
export interface Payloads {
  json: unknown;
  otherJson: unknown;
}

export function checkPayloads(payloads: Payloads, { stringifyJson }: ClientSettings): Payloads {
  const [one, other] = [payloads?.json, payloads?.otherJson].map((json) =>
    quietly(() => stringifyJson(json)),
  );
  if (!one || !other || canonical(one) === canonical(other)) {
    refuse('json and otherJson must be two different payloads that the endpoint accepts.');
  }
  return payloads;
}

/** Sorts the members of JSON, since a replay that was stored as jsonb may have another order. */
export function canonical(text: string): string {
  const sorted = (_name: string, value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return quietly(() => JSON.stringify(JSON.parse(text), sorted)) ?? text;
}
