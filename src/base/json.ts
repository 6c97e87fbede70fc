export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The members of a parsed body, or none if it is not an object. */
export function membersOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function stringOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

/** A replacer for `JSON.stringify`, which otherwise throws on a BigInt. */
export function bigIntAsString(_name: string, value: unknown): unknown {
  return typeof value === 'bigint' ? `${value}` : value;
}
